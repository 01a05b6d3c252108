#include "base/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <thread>

#include "base/error.h"

namespace warpstep {

FileLock::FileLock(const fs::path& file, const std::stop_token& cancel,
                   const std::function<void()>& onWait) {
  std::error_code error;
  fs::create_directories(file.parent_path(), error);
  if (error) throw Error("cannot make " + file.parent_path().string() + ": " + error.message());
  file_ = UniqueFd(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file_) throw systemError("cannot write " + file.string());
  for (bool first = true; ::flock(file_.get(), LOCK_EX | LOCK_NB) != 0; first = false) {
    // Some clusters' file systems have no locks; working without one beats not working.
    if (errno != EWOULDBLOCK && errno != EINTR) return;
    if (cancel.stop_requested()) throw interruptedError();
    if (first) onWait();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace warpstep
