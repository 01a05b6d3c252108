#pragma once

#include <cstdio>

#include "project/build.h"

namespace warpstep::cli {

struct TerminalBuild {
  fs::path target;  ///< Empty for the current folder.
  bool release = false;
  int architecture = 0;  ///< As in BuildRequest.
  bool verbose = false;  ///< Every step gets a line of its own.
  std::FILE* stream = stderr;
};

/// Builds, showing progress on one passing line if `stream` is a terminal, then any warnings.
/// Ctrl-C, SIGTERM and SIGHUP end the tools and throw `interruptedError()`. The compiler's errors
/// are printed to `stream`, and the Error that follows only says that the build failed.
project::BuildResult buildInTerminal(const TerminalBuild& options);

}  // namespace warpstep::cli
