#pragma once

#include <cstdint>

#include "base/files.h"

namespace warpstep::project {

/// WARPSTEP_CACHE_LIMIT, such as "500M" or "20G", else 5 GiB. Throws Error if it cannot be read.
uintmax_t cacheLimit();

/// Notes a work folder's size, and that it was used just now.
void recordUse(const fs::path& workFolder) noexcept;

/// Notes that the work folder that holds `product` was used just now.
void renewUse(const fs::path& product);

/// Removes the builds that were used longest ago until the rest fit `limit`. Those of the last
/// hour stay, since their programs may be running.
void trimCache(uintmax_t limit);

struct Cleaned {
  int builds = 0;
  int busyBuilds = 0;  ///< Left alone, because they are under way.
  uintmax_t bytes = 0;
};

/// Removes the builds and what is remembered about tools, and nothing of others' in the folder.
Cleaned cleanCache();

}  // namespace warpstep::project
