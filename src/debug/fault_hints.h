#pragma once

#include <string_view>

#include "debug/inspector.h"

namespace warpstep::debug {

/// The rule of a fault for which a real GPU gives no cause.
inline constexpr std::string_view kIllegalAddress = "illegal-address";

/// Names any null pointer on the faulting line, which also settles the rule where the hardware
/// only said that an address was illegal.
Fault withNullPointerHint(Fault fault, KernelInspector& kernel);

}  // namespace warpstep::debug
