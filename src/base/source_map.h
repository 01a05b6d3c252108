#pragma once

#include <vector>

#include "base/files.h"

namespace warpstep {

/// Debug information that names a path below `from` means the same path below `to`.
struct PathMapping {
  fs::path from;
  fs::path to;

  bool operator==(const PathMapping&) const = default;
};

using SourceMap = std::vector<PathMapping>;

/// By the first mapping that applies; `path` itself if none does.
inline fs::path mapped(const SourceMap& map, const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  for (const auto& [from, to] : map) {
    if (isInside(normal, from)) return relocated(normal, from, to);
  }
  return path;
}

}  // namespace warpstep
