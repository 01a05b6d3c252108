#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "debug/model.h"

namespace warpstep::debug {

/// Reads cuda-gdb's `block (3,2,0) thread (5,7,0)` (either part alone keeps the other from
/// `current`), the short `3,2 5,7`, or a thread's index in the whole launch, which needs `launch`.
/// Throws Error that shows the forms.
GpuThread parseFocus(std::string_view text, const GpuThread& current,
                     const std::optional<LaunchInfo>& launch);

bool isInRange(const GpuThread& thread, const LaunchInfo& launch);

/// A sentence that gives the launch's blocks and threads.
std::string describeRange(const LaunchInfo& launch);

/// Throws Error that gives the launch's range unless it has this thread.
void requireInRange(const GpuThread& thread, const LaunchInfo& launch);

}  // namespace warpstep::debug
