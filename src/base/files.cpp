#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/unique_fd.h"

namespace warpstep {
namespace {

fs::path xdgFolder(const char* variable, const char* belowHome) {
  const char* named = std::getenv(variable);
  if (named != nullptr && *named == '/') return fs::path(named) / "warpstep";
  const char* home = std::getenv("HOME");
  if (home != nullptr && *home == '/') return fs::path(home) / belowHome / "warpstep";
  return fs::temp_directory_path() / ("warpstep-" + std::to_string(::getuid())) / belowHome;
}

}  // namespace

std::string readFile(const fs::path& file) {
  const UniqueFd fd(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!fd || ::fstat(fd.get(), &status) != 0) throw systemError("cannot read " + file.string());
  if (S_ISDIR(status.st_mode)) throw Error("cannot read " + file.string() + ": it is a folder");
  std::string content;
  content.reserve(status.st_size);
  while (readSome(fd.get(), content)) {
  }
  return content;
}

void writeFile(const fs::path& file, std::string_view content) {
  std::error_code ignored;
  fs::create_directories(file.parent_path(), ignored);
  const std::string partial = file.string() + ".partial-" + std::to_string(::syscall(SYS_gettid));
  const UniqueFd fd(::open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (fd && writeAll(fd.get(), content) && ::rename(partial.c_str(), file.c_str()) == 0) return;
  const int cause = errno;
  ::unlink(partial.c_str());
  errno = cause;
  throw systemError("cannot write " + file.string());
}

std::vector<fs::path> listFolder(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder, error); at != fs::directory_iterator();
       at.increment(error)) {
    entries.push_back(at->path());
  }
  std::ranges::sort(entries);
  return entries;
}

bool isFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool isFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

fs::path resolvePath(const fs::path& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  fs::path resolved = fs::weakly_canonical(absolute, error);
  if (error) return absolute.lexically_normal();
  return resolved;
}

bool isInside(const fs::path& path, const fs::path& folder) {
  const fs::path plainFolder = folder.has_filename() ? folder : folder.parent_path();
  return std::ranges::mismatch(plainFolder, path).in1 == plainFolder.end();
}

fs::path relocated(const fs::path& path, const fs::path& from, const fs::path& to) {
  return path == from ? to : to / path.lexically_relative(from);
}

std::string displayPath(const fs::path& path) {
  std::error_code error;
  const fs::path current = fs::current_path(error);
  if (error || current == current.root_path() || !isInside(path, current)) return path.string();
  return path.lexically_relative(current).string();
}

fs::path cacheFolder() {
  const char* named = std::getenv("WARPSTEP_CACHE_DIR");
  if (named != nullptr && *named != '\0') return resolvePath(named);
  return xdgFolder("XDG_CACHE_HOME", ".cache");
}

fs::path dataFolder() {
  return xdgFolder("XDG_DATA_HOME", ".local/share");
}

fs::path ownExecutable() {
  return fs::read_symlink("/proc/self/exe");
}

fs::path shippedFile(std::string_view name) {
  fs::path file = ownExecutable().parent_path().parent_path() / "lib" / "warpstep" / name;
  if (!fs::exists(file)) {
    throw Error("a part of warpstep is missing: " + file.string(),
                "Install warpstep again, and keep its bin and lib folders side by side.");
  }
  return file;
}

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  std::string pattern = (error ? fs::path("/tmp") : resolvePath(parent)) / "warpstep-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw systemError("cannot make the folder " + pattern);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace warpstep
