#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>

#include "base/json.h"
#include "base/unique_fd.h"
#include "dap/client.h"

namespace warpstep::dap {

/// What another thread can do to a running program. As in `debug::Debugger`, a call may come too
/// early to have an effect, so the dispatcher repeats it.
class RunControl {
 public:
  virtual ~RunControl() = default;

  /// True if it need not be repeated.
  virtual bool pause() = 0;
  virtual void abandon() = 0;
  virtual bool interject(std::function<void()> action) = 0;
};

struct Result {
  Json body;
  /// Runs after the response has gone, for events that must follow it and for running the program.
  std::function<void()> then;
};

/// What becomes of a request that arrives while the program runs.
enum class WhileRunning {
  Refuse,
  Interject,  ///< Served in the midst of the run if the debugger can, else at the next stop.
  Interrupt,  ///< Ends the run, and cancels the requests before it.
  Answer,     ///< Served at once on the reading thread; the handler must allow for that.
};

/// Hands requests to their handlers, in order, on one thread: the debugger's. The thread that
/// calls `serve` reads the client and deals with what cannot wait.
class Dispatcher {
 public:
  Dispatcher(Client& client, RunControl& control);

  /// `Arguments` is made from the request's Json. A handler's exception is its error response.
  template <typename Arguments, typename Handler>
  void on(const std::string& command, const Handler& handler,
          WhileRunning policy = WhileRunning::Refuse) {
    routes_[command] = {[handler](const Json& json) { return handler(Arguments(json)); }, policy};
  }
  /// The same for a method of `topic`, which is copied.
  template <typename Topic, typename Arguments>
  void on(const std::string& command, const Topic& topic,
          Result (Topic::*method)(const Arguments&) const) {
    on<Arguments>(command, std::bind_front(method, topic));
  }
  void declare(const Json& capabilities) { capabilities_ = capabilities_.with(capabilities); }
  const Json& capabilities() const { return capabilities_; }
  void afterEachRequest(std::function<void()> action) { afterEach_ = std::move(action); }

  /// Returns after `finish`. The end of `input` counts as `disconnect`, and so does a broken
  /// header, which is then thrown as Error.
  void serve(int input);

  // For handlers.
  /// Calls `work`, which runs the program. False if a request interrupted it.
  bool runProgram(const std::function<void()>& work);
  std::stop_token cancellation();
  void finish();

  // For any thread.
  void pause();
  /// Makes a request that gets no response.
  void post(const std::string& command);

 private:
  struct Route {
    std::function<Result(const Json&)> handle;
    WhileRunning policy = WhileRunning::Refuse;
  };
  struct Request {
    std::optional<int> number;
    std::string command;
    Json arguments;
    std::stop_source cancel;
  };

  void receive(const std::string& content);
  void enqueue(Request request);
  void cancel(const Json& arguments);
  void work();
  void answer(const Request& request);
  void refuse(const Request& request, const std::exception& error, std::string_view token = {});
  void attendToRun();
  void serveInterjections();
  bool isQueued(WhileRunning policy) const;
  std::deque<Request> takeQueued(WhileRunning policy);
  void wakeReader();

  Client& client_;
  RunControl& control_;
  std::map<std::string, Route> routes_;
  Json capabilities_;
  std::function<void()> afterEach_;
  Pipe wake_;
  std::atomic<bool> finished_ = false;
  std::atomic<bool> pauseWanted_ = false;
  std::chrono::steady_clock::time_point lastPause_;

  /// Held while the reading thread acts on a run, which therefore cannot end meanwhile.
  std::mutex runMutex_;
  std::atomic<bool> running_ = false;
  std::atomic<bool> interjecting_ = false;
  bool abandoned_ = false;

  mutable std::mutex queueMutex_;
  std::condition_variable queued_;
  std::deque<Request> queue_;
  Request current_;
};

/// For requests whose arguments do not matter.
struct NoArguments {
  explicit NoArguments(const Json& /*arguments*/) {}
};

}  // namespace warpstep::dap
