#pragma once

#include <functional>

namespace warpstep::vgpu {

/// Calls `work(0)` on this thread, and `work(1)` to `work(count - 1)` on threads that are kept for
/// the purpose. Those that have not begun when `work(0)` returns never do, so the calls must share
/// out the work among themselves. Throws what one of them threw.
void runOnCores(unsigned count, const std::function<void(unsigned core)>& work);

}  // namespace warpstep::vgpu
