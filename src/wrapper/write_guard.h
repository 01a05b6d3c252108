#pragma once

#include <vector>

#include "base/files.h"

namespace warpstep::wrapper {

/// Makes `guarded` read-only for this process and all that it starts, except below `allowed`.
/// Nothing can be created directly in the folders above `guarded` either. It needs Landlock
/// (Linux 5.19), and does nothing without it.
void forbidWrites(const std::vector<fs::path>& guarded, const fs::path& allowed);

}  // namespace warpstep::wrapper
