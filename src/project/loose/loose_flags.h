#pragma once

#include <string>
#include <vector>

#include "project/job.h"

namespace warpstep::project {

/// What a source file that no build system describes needs, going by what it includes.
struct LooseFlags {
  std::vector<fs::path> files;     ///< The source, and the user's headers that it includes.
  toolchain::CommandLine compile;  ///< Without input, output or the policy's flags.
  std::vector<std::string> link;
};

/// `home` is the folder of the program's `main`, where the search for headers starts.
LooseFlags inferLooseFlags(Job& job, const fs::path& source, const fs::path& home);

}  // namespace warpstep::project
