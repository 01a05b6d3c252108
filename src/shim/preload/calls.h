#pragma once

#include <cstdint>

#include "shim/protocol.h"

namespace warpstep::shim {

Request makeRequest(const char* name, const Registers& registers = {});

/// Makes a call in this process's session, which it opens if need be, and gives the result.
uint64_t callWarpstep(Request& request);

}  // namespace warpstep::shim
