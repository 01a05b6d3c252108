#pragma once

#include <optional>

#include "project/compile_commands.h"
#include "project/job.h"

namespace warpstep::project {

/// Builds the one target that `wanted`, a file or folder, stands for in the CMake project in
/// `project`. Nothing if it belongs to none of the project's executables.
std::optional<fs::path> buildWithCmake(Job& job, const fs::path& project, const fs::path& wanted);

/// What all of the project's targets compile. The job only surveys.
std::vector<CompileCommand> surveyWithCmake(Job& job, const fs::path& project);

}  // namespace warpstep::project
