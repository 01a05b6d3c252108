#pragma once

#include <optional>

#include "project/compile_commands.h"
#include "project/job.h"

namespace warpstep::project {

/// Builds the program that `wanted`, a file or folder, stands for with the Makefile in `project`.
/// Nothing if the Makefile builds no such program.
std::optional<fs::path> buildWithMake(Job& job, const fs::path& project, const fs::path& wanted);

/// The same with `build.command` of warpstep.toml.
std::optional<fs::path> buildWithCommand(Job& job, const fs::path& wanted);

/// What the Makefile compiles by default and for `file`. The job only surveys.
std::vector<CompileCommand> surveyWithMake(Job& job, const fs::path& project, const fs::path& file);
std::vector<CompileCommand> surveyWithCommand(Job& job);

}  // namespace warpstep::project
