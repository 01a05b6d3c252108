#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace warpstep {

namespace fs = std::filesystem;

/// Throws Error if the file cannot be read.
std::string readFile(const fs::path& file);

/// Readers see the old content or the new, never a part. Makes the folder if need be.
void writeFile(const fs::path& file, std::string_view content);

/// The entries in order of name; none where the folder is missing or unreadable.
std::vector<fs::path> listFolder(const fs::path& folder);

/// These follow links, and answer no where the standard library would throw.
bool isFile(const fs::path& path);
bool isFolder(const fs::path& path);

/// Absolute, with links and dots resolved as far as the path exists.
fs::path resolvePath(const fs::path& path);

/// Whether `path` is `folder` or lies below it. Compares the text only.
bool isInside(const fs::path& path, const fs::path& folder);

/// `path`, which is inside `from`, in the same place inside `to`.
fs::path relocated(const fs::path& path, const fs::path& from, const fs::path& to);

/// For messages: relative to the current folder where `path` lies below it.
std::string displayPath(const fs::path& path);

/// WARPSTEP_CACHE_DIR, else warpstep's folder in the XDG cache.
fs::path cacheFolder();

/// warpstep's folder in the XDG data folder, where installed tools live.
fs::path dataFolder();

fs::path ownExecutable();

/// A file that ships with warpstep, in `lib/warpstep` beside the folder of its executable.
/// Throws Error if it is missing.
fs::path shippedFile(std::string_view name);

/// A private folder that is removed with its content.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace warpstep
