#pragma once

#include <functional>
#include <optional>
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

  static std::optional<FileLock> ifFree(const fs::path& file);

 private:
  FileLock() = default;
  /// A holder may remove the file, so having locked it is not enough: it must still be there.
  bool take(const fs::path& file);

  UniqueFd file_;
};

}  // namespace warpstep
