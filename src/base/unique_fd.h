#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace warpstep {

/// Owns a file descriptor.
class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd() { reset(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void reset();

 private:
  int fd_ = -1;
};

/// Both ends close on exec.
struct Pipe {
  UniqueFd reader;
  UniqueFd writer;
};
Pipe makePipe();

/// False if the other end has gone. `main` ignores SIGPIPE.
bool writeAll(int fd, std::string_view bytes);

/// Waits for bytes and appends them to `text`. False at the end of input.
bool readSome(int fd, std::string& text);

}  // namespace warpstep
