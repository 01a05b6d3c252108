#pragma once

#include <vector>

#include "project/job.h"

namespace warpstep::project {

/// Builds the program whose `main` is in the first of `sources`, adding the files around it that
/// define what the linker misses. Returns the executable.
fs::path buildLoose(Job& job, const std::vector<fs::path>& sources);

/// The files with a `main` in `folder`, or failing that below it. CUDA files hide plain C++ ones.
std::vector<fs::path> mainsIn(Job& job, const fs::path& folder);

/// The files with a `main` whose programs use `file`, a header or a source without one.
std::vector<fs::path> mainsUsing(Job& job, const fs::path& file);

std::vector<fs::path> sourcesIncluding(Job& job, const fs::path& header);

}  // namespace warpstep::project
