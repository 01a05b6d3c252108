#pragma once

#include <vector>

#include "base/files.h"

namespace warpstep::scaffold {

/// Writes a program that builds, checks its errors and tests its result: one file if `place` ends
/// in .cu, else a folder. Returns the files, the one with `main` first.
/// Throws Error if anything is there already.
std::vector<fs::path> createProject(const fs::path& place, bool withCmake);

}  // namespace warpstep::scaffold
