#pragma once

#include <functional>
#include <string>
#include <vector>

#include "findings/finding.h"

namespace warpstep::lint {

struct FileReport {
  fs::path file;
  std::vector<findings::Finding> findings;
  /// Why some or all of the file could not be looked at, each as "file:line:column: error: …".
  std::vector<std::string> obstacles;
};

/// Lints a file with the headers of the user's that it includes, or every CUDA file in a folder.
/// Reports each as it is done. `clangdProgram` may be empty. Throws Error if it cannot start.
void lintTarget(const fs::path& target, const fs::path& clangdProgram,
                const std::function<void(const FileReport&)>& report);

}  // namespace warpstep::lint
