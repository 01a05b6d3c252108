#pragma once

#include "project/job.h"

namespace warpstep::project {

/// Looks in the executable for what the flags should have put there, since a build can undo them
/// in ways that no wrapper sees. Throws Error if the program could not be debugged at all, and
/// notes device code that could not.
void verifyExecutable(Job& job, const fs::path& executable);

}  // namespace warpstep::project
