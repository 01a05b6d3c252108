#include "dap/program_streams.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <bit>
#include <cstdlib>
#include <thread>

#include "base/unique_fd.h"

namespace warpstep::dap {
namespace {

/// More than a pipe or a terminal holds. A program that never stops writing cannot hold us longer.
constexpr size_t kMostBytesPerTurn = size_t{256} << 10;

/// The C library flushes each line only to a terminal, and a user who steps over a printf expects
/// to see it. A pipe does where there are no terminals.
Pipe makeLineBufferedPipe() {
  UniqueFd master(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  std::array<char, 64> name{};
  if (!master || ::unlockpt(master.get()) != 0 ||
      ::ptsname_r(master.get(), name.data(), name.size()) != 0) {
    return makePipe();
  }
  UniqueFd slave(::open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios mode{};
  if (!slave || ::tcgetattr(slave.get(), &mode) != 0) return makePipe();
  ::cfmakeraw(&mode);
  ::tcsetattr(slave.get(), TCSANOW, &mode);
  return {std::move(master), std::move(slave)};
}

class DebugConsoleStreams : public ProgramStreams {
 public:
  explicit DebugConsoleStreams(Client& client) : client_(client) {
    for (const Stream& stream : streams_) ::fcntl(stream.pipe.reader.get(), F_SETFL, O_NONBLOCK);
    pump_ = std::jthread([this] { pump(); });
  }

  ~DebugConsoleStreams() override {
    writeAll(stop_.writer.get(), "!");
    pump_.join();
    forward(true);
  }

  std::array<int, 3> descriptors() const override {
    return {-1, streams_[0].pipe.writer.get(), streams_[1].pipe.writer.get()};
  }

  void flush() override { forward(true); }

 private:
  struct Stream {
    const char* category;
    Pipe pipe;
    std::string unsent;
  };

  void pump() {
    std::array<pollfd, 3> sources{{{stop_.reader.get(), POLLIN},
                                   {streams_[0].pipe.reader.get(), POLLIN},
                                   {streams_[1].pipe.reader.get(), POLLIN}}};
    while (sources[0].revents == 0) {
      if (::poll(sources.data(), sources.size(), -1) > 0) forward(false);
    }
  }

  void forward(bool evenIncomplete) {
    const std::lock_guard lock(mutex_);
    for (auto& [category, pipe, unsent] : streams_) {
      while (unsent.size() < kMostBytesPerTurn && readSome(pipe.reader.get(), unsent)) {
      }
      const size_t ready = unsent.size() - (evenIncomplete ? 0 : incompleteCharacterBytes(unsent));
      if (ready > 0) client_.output(category, std::string_view(unsent).substr(0, ready));
      unsent.erase(0, ready);
    }
  }

  Client& client_;
  std::mutex mutex_;
  std::array<Stream, 2> streams_{{{"stdout", makeLineBufferedPipe()}, {"stderr", makePipe()}}};
  Pipe stop_ = makePipe();
  std::jthread pump_;
};

}  // namespace

std::unique_ptr<ProgramStreams> streamsToDebugConsole(Client& client) {
  return std::make_unique<DebugConsoleStreams>(client);
}

size_t incompleteCharacterBytes(std::string_view text) {
  for (size_t back = 1; back <= std::min<size_t>(3, text.size()); ++back) {
    // The leading ones of a character's first byte give its length; later bytes have just one.
    const size_t length = std::countl_one(static_cast<unsigned char>(text[text.size() - back]));
    if (length != 1) return length > back && length <= 4 ? back : 0;
  }
  return 0;
}

}  // namespace warpstep::dap
