#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace warpstep::scaffold {

/// The text of a launch.json with warpstep's configuration, and with a converted copy of each one
/// for cuda-gdb or cppdbg. What was there stays, and doing it again changes nothing.
std::string withLaunchConfigurations(std::string text);

/// The same for a tasks.json, with tasks that build and run.
std::string withTasks(std::string text);

/// Writes .vscode/launch.json, .vscode/tasks.json and compile_commands.json in `folder`, and
/// returns a line about each. If a file cannot be read, it throws Error and changes none.
std::vector<std::string> writeEditorFiles(const fs::path& folder);

}  // namespace warpstep::scaffold
