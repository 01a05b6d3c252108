#pragma once

#include <vector>

#include "base/process.h"
#include "base/source_map.h"

namespace warpstep::project {

/// In the host's debug information, nvcc 13.2 writes each byte of a path that is not ASCII as three
/// octal digits: Zoë becomes Zo303253. These lead back to `files` and their neighbours, deepest
/// first.
SourceMap mappingsOfGarbledPaths(const std::vector<fs::path>& files);

/// For the folder that a command runs in, and the files that it names.
SourceMap mappingsOfGarbledPathsOf(const Command& command);

}  // namespace warpstep::project
