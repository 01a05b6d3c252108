#pragma once

#include <memory>

#include "vgpu/code/code.h"

namespace warpstep::vgpu {

/// Never fails: what cannot be translated becomes an op that stops a thread with the reason.
std::unique_ptr<const Code> translate(const Kernel& kernel, const ptx::Function& function,
                                      CodeOptions options);

/// The op for one step, but for the targets of a jump or branch.
Op assembleStep(const Step& step, VectorUnit vectors);

}  // namespace warpstep::vgpu
