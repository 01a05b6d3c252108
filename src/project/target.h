#pragma once

#include <string>
#include <vector>

#include "project/job.h"

namespace warpstep::project {

/// Works out which program a source, header or folder stands for, builds it with whatever
/// describes it, and returns the executable.
fs::path buildTarget(Job& job, const fs::path& target);

/// For a target that could mean any of `choices`, each a line that the user can act on.
Error ambiguityError(const fs::path& target, const std::vector<std::string>& choices);

}  // namespace warpstep::project
