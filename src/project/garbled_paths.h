#pragma once

#include <vector>

#include "project/build.h"

namespace warpstep::project {

/// In the host's debug information, nvcc 13.2 writes each byte of a path that is not ASCII as three
/// octal digits: Zoë becomes Zo303253. These lead back to `files` and their neighbours, deepest
/// first.
std::vector<PathMapping> mappingsOfGarbledPaths(const std::vector<fs::path>& files);

}  // namespace warpstep::project
