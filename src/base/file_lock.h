#pragma once

#include <functional>
#include <stop_token>

#include "base/files.h"
#include "base/unique_fd.h"

namespace warpstep {

/// Excludes other processes and threads while it lives. It ends with its holder, however that ends.
class FileLock {
 public:
  /// Calls `onWait` once if another holds the lock. Throws `interruptedError()` on `cancel`.
  FileLock(const fs::path& file, const std::stop_token& cancel,
           const std::function<void()>& onWait);

 private:
  UniqueFd file_;
};

}  // namespace warpstep
