#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/process.h"
#include "base/records.h"

namespace warpstep::toolchain {

/// The variable's value; empty if it is not set.
std::string environmentValue(const char* name);

/// Where ./dev and `warpstep doctor --install` put conda environments, one for each tool.
fs::path toolsFolder();

/// A file that exists while the environment is being installed, and if that was cut short.
fs::path unfinishedMark(const fs::path& environment);

/// The values of the variables that change what compilers and build systems do.
Record compilerEnvironment();

/// What `find` returns, kept in the cache under `key`, which must hold all that the answer depends
/// on. An empty answer is not kept, so a failure is looked into afresh each time.
Record remember(std::string_view kind, const Record& key, const std::function<Record()>& find);

/// Asks a tool a quick question, in English. A tool that cannot start or hangs counts as failed,
/// with the reason as its output.
Captured ask(const std::vector<std::string>& arguments);

/// Every executable `name` where CUDA's tools get installed, the user's choices first: PATH,
/// CUDA_HOME and CUDA_PATH, conda's environment, /usr/local/cuda*, pip's folders, and warpstep's
/// own tools.
std::vector<fs::path> findInstalled(const std::string& name);

}  // namespace warpstep::toolchain
