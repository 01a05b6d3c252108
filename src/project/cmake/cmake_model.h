#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace warpstep::project {

/// A target as CMake's file API describes it. Paths are absolute.
struct CmakeTarget {
  std::string id;
  std::string name;
  fs::path executable;  ///< Empty for any other kind of target.
  bool isLibrary = false;
  std::vector<fs::path> sources;
  std::vector<fs::path> includeFolders;
  std::vector<std::string> dependencies;  ///< The ids of all that it needs, directly or not.
};

/// Makes the next configuration of `buildFolder` describe its targets.
void requestCmakeModel(const fs::path& buildFolder);

/// Throws Error if CMake has left no description.
std::vector<CmakeTarget> readCmakeModel(const fs::path& buildFolder,
                                        const std::string& configuration);

}  // namespace warpstep::project
