#include "base/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <thread>

#include "base/error.h"

namespace warpstep {

FileLock::FileLock(const fs::path& file, const std::stop_token& cancel,
                   const std::function<void()>& onWait) {
  for (bool first = true; !take(file); first = false) {
    if (cancel.stop_requested()) throw interruptedError();
    if (first) onWait();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

std::optional<FileLock> FileLock::ifFree(const fs::path& file) {
  FileLock lock;
  if (!lock.take(file)) return std::nullopt;
  return lock;
}

bool FileLock::take(const fs::path& file) {
  std::error_code error;
  fs::create_directories(file.parent_path(), error);
  if (error) throw Error("cannot make " + file.parent_path().string() + ": " + error.message());
  file_ = UniqueFd(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file_) throw systemError("cannot write " + file.string());
  // Some clusters' file systems have no locks; working without one beats not working.
  if (::flock(file_.get(), LOCK_EX | LOCK_NB) != 0) return errno != EWOULDBLOCK && errno != EINTR;
  struct stat held{};
  struct stat named{};
  return ::fstat(file_.get(), &held) == 0 && ::stat(file.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

}  // namespace warpstep
