#pragma once

#include <string>

#include "base/files.h"

namespace warpstep::lsp {

/// Serves one editor until it says `exit` or goes away, and returns the exit status.
/// `clangdProgram` may be empty.
int serve(int input, int output, const fs::path& clangdProgram, const std::string& version);

}  // namespace warpstep::lsp
