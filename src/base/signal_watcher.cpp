#include "base/signal_watcher.h"

#include <array>
#include <atomic>
#include <cerrno>

namespace warpstep {
namespace {

std::array<std::atomic<int>, NSIG> pipeOfSignal;

void forward(int number) {
  const int saved = errno;
  const char byte = static_cast<char>(number);
  writeAll(pipeOfSignal[number], {&byte, 1});
  errno = saved;
}

}  // namespace

SignalWatcher::SignalWatcher(std::initializer_list<int> signals, std::function<void(int)> handler)
    : pipe_(makePipe()), thread_([this, handler = std::move(handler)] {
        for (std::string numbers; readSome(pipe_.reader.get(), numbers); numbers.clear()) {
          for (const char number : numbers) handler(number);
        }
      }) {
  struct sigaction action{};
  action.sa_handler = forward;
  action.sa_flags = SA_RESTART;
  for (const int number : signals) {
    previous_[number].pipe = pipeOfSignal[number].exchange(pipe_.writer.get());
    ::sigaction(number, &action, &previous_[number].action);
  }
}

SignalWatcher::~SignalWatcher() {
  for (const auto& [number, previous] : previous_) {
    ::sigaction(number, &previous.action, nullptr);
    pipeOfSignal[number] = previous.pipe;
  }
  pipe_.writer.reset();
}

}  // namespace warpstep
