#pragma once

#include <optional>

#include "base/error.h"
#include "ptx/executable.h"
#include "toolchain/gpus.h"

namespace warpstep::run {

/// Why a card cannot run the program, as a clause with its cure; nothing if it can.
std::optional<Error> obstacleOnGpu(const ptx::ExecutableInfo& program, const toolchain::Gpu& gpu,
                                   int driverVersion);

/// The same for the virtual GPU.
std::optional<Error> obstacleOnVirtualGpu(const ptx::ExecutableInfo& program);

}  // namespace warpstep::run
