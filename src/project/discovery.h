#pragma once

#include <vector>

#include "base/file_stamps.h"
#include "base/files.h"

namespace warpstep::project {

struct ProjectFolder {
  enum class Kind { Cmake, Make };

  Kind kind;
  fs::path path;
};

/// The projects that may build `wanted`, a file or folder, the likeliest first. It goes by the text
/// of their build files alone, so that an unrelated project further up costs nothing.
std::vector<ProjectFolder> projectsAround(const fs::path& wanted, FileStamps& inputs);

}  // namespace warpstep::project
