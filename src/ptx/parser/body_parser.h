#pragma once

#include "ptx/module.h"

namespace warpstep::ptx {

/// Throws Error if the text is malformed, except within one instruction's operands.
Body parseBody(const Function& function);

}  // namespace warpstep::ptx
