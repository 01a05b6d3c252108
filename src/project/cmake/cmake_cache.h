#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/file_stamps.h"
#include "base/files.h"

namespace warpstep::project {

struct CacheEntry {
  std::string name;
  std::string type;
  std::string value;
};

/// The entries of a CMakeCache.txt. Lines that are none are passed over.
std::vector<CacheEntry> parseCmakeCache(std::string_view text);

/// The project that the build folder `folder` belongs to; empty if it is no build folder.
fs::path projectOfBuildFolder(const fs::path& folder);

/// The options in the user's newest build folder for `project`, without what CMake works out by
/// itself, and without what leads into that folder.
std::vector<CacheEntry> inheritedOptions(const fs::path& project, FileStamps& inputs);

}  // namespace warpstep::project
