#pragma once

#include <optional>

#include "project/job.h"

namespace warpstep::project {

/// Builds the one target that `wanted`, a file or folder, stands for in the CMake project in
/// `project`. Nothing if it belongs to none of the project's executables.
std::optional<fs::path> buildWithCmake(Job& job, const fs::path& project, const fs::path& wanted);

}  // namespace warpstep::project
