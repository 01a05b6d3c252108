#pragma once

#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

namespace warpstep::debug {

/// Passes requests from the virtual GPU's threads to the debugger's. Each sender waits until its
/// request is released, and so does the thread of the program that caused it.
template <typename Request>
class Handover {
 public:
  /// Destroying it releases the sender.
  struct Ticket {
    Request* request = nullptr;
    std::promise<void> release;
  };

  /// `onArrival` is called on the sender's thread.
  explicit Handover(std::function<void()> onArrival) : onArrival_(std::move(onArrival)) {}

  /// Returns at once after `close`.
  void send(Request& request) {
    std::future<void> released;
    {
      const std::lock_guard lock(mutex_);
      if (closed_) return;
      released = waiting_.emplace_back(Ticket{&request}).release.get_future();
    }
    onArrival_();
    released.wait();
  }

  std::optional<Ticket> take() {
    const std::lock_guard lock(mutex_);
    if (waiting_.empty()) return std::nullopt;
    std::optional<Ticket> ticket(std::move(waiting_.front()));
    waiting_.pop_front();
    return ticket;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    waiting_.clear();
  }

 private:
  std::function<void()> onArrival_;
  std::mutex mutex_;
  std::deque<Ticket> waiting_;
  bool closed_ = false;
};

}  // namespace warpstep::debug
