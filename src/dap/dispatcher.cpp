#include "dap/dispatcher.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/error.h"
#include "base/message_framing.h"

namespace warpstep::dap {
namespace {

constexpr std::chrono::milliseconds kRepeatInterval{200};

/// A client that stops reading, or a gdb that hangs, must not keep us after we were told to go.
/// The alarm's signal ends the process, and every child dies with it.
constexpr unsigned kSecondsToLeave = 30;

}  // namespace

Dispatcher::Dispatcher(Client& client, RunControl& control)
    : client_(client), control_(control), wake_(makePipe()) {
  ::fcntl(wake_.writer.get(), F_SETFL, O_NONBLOCK);
  declare({{"supportsCancelRequest", true}});
}

void Dispatcher::serve(int input) {
  std::jthread worker([this] { work(); });
  MessageSplitter splitter;
  std::exception_ptr brokenStream;
  std::array<pollfd, 2> sources{{{wake_.reader.get(), POLLIN}, {input, POLLIN}}};
  while (!finished_) {
    const bool mustRepeat = running_ && (pauseWanted_ || isQueued(WhileRunning::Interject) ||
                                         isQueued(WhileRunning::Interrupt));
    const int limit = mustRepeat ? static_cast<int>(kRepeatInterval.count()) : -1;
    if (::poll(sources.data(), sources.size(), limit) < 0) continue;
    std::string bytes;
    if (sources[0].revents != 0) readSome(wake_.reader.get(), bytes);
    if (sources[1].revents != 0) {
      bytes.clear();
      const bool isOpen = readSome(input, bytes);
      splitter.append(bytes);
      try {
        while (const std::optional<std::string> content = splitter.next()) receive(*content);
      } catch (const Error&) {
        brokenStream = std::current_exception();
      }
      if (!isOpen || brokenStream) {
        sources[1].fd = -1;
        post("disconnect");
      }
    }
    attendToRun();
  }
  worker.join();
  if (brokenStream) std::rethrow_exception(brokenStream);
}

void Dispatcher::receive(const std::string& content) {
  Request request;
  try {
    const Json message = Json::parse(content);
    client_.logReceived(message);
    if (message["type"].textOr("request") == "response") return client_.takeResponse(message);
    request.number = message["seq"].integerOr(0);
    request.command = message["command"].text();
    request.arguments = message["arguments"];
    if (request.command == "cancel") {
      cancel(request.arguments);
      return client_.respond(*request.number, request.command, {});
    }
    if (!routes_.contains(request.command)) {
      throw Error("warpstep has no request `" + request.command + "`");
    }
    enqueue(request);
  } catch (const Error& error) {
    if (request.number) return refuse(request, error);
    client_.say("warpstep ignored a message: " + describe(error));
  }
}

void Dispatcher::post(const std::string& command) {
  enqueue({.command = command});
  wakeReader();
}

void Dispatcher::enqueue(Request request) {
  if (request.command == "disconnect") ::alarm(kSecondsToLeave);
  const std::lock_guard lock(queueMutex_);
  if (routes_.at(request.command).policy == WhileRunning::Interrupt) {
    current_.cancel.request_stop();
    for (Request& earlier : queue_) earlier.cancel.request_stop();
  }
  queue_.push_back(std::move(request));
  queued_.notify_one();
}

void Dispatcher::cancel(const Json& arguments) {
  const int number = arguments["requestId"].integerOr(-1);
  // Progress belongs to the request in hand, or to the run that this request began.
  const bool isProgress = !arguments["progressId"].isNull();
  if (isProgress) pause();
  const std::lock_guard lock(queueMutex_);
  if (isProgress || current_.number == number) current_.cancel.request_stop();
  for (Request& request : queue_) {
    if (request.number == number) request.cancel.request_stop();
  }
}

void Dispatcher::work() {
  while (!finished_) {
    std::unique_lock lock(queueMutex_);
    queued_.wait(lock, [this] { return !queue_.empty(); });
    const Request request = current_ = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    answer(request);
    if (afterEach_) afterEach_();
  }
}

void Dispatcher::answer(const Request& request) {
  Result result;
  try {
    result = routes_.at(request.command).handle(request.arguments);
  } catch (const Error& error) {
    return refuse(request, error, error.status() == ExitStatus::Interrupted ? "cancelled" : "");
  } catch (const std::exception& error) {
    return refuse(request, error);
  }
  if (request.number) client_.respond(*request.number, request.command, result.body);
  try {
    if (result.then) result.then();
  } catch (const std::exception& error) {
    client_.output("important", describe(error) + "\n");
  }
}

void Dispatcher::refuse(const Request& request, const std::exception& error,
                        std::string_view token) {
  if (request.number) client_.refuse(*request.number, request.command, error, token);
}

bool Dispatcher::runProgram(const std::function<void()>& work) {
  if (isQueued(WhileRunning::Interrupt)) return false;
  serveInterjections();
  pauseWanted_ = false;
  abandoned_ = false;
  running_ = true;
  wakeReader();

  std::exception_ptr failure;
  try {
    work();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  const std::lock_guard lock(runMutex_);
  running_ = false;
  interjecting_ = false;
  if (failure && !abandoned_) std::rethrow_exception(failure);
  return !abandoned_;
}

void Dispatcher::attendToRun() {
  const std::lock_guard lock(runMutex_);
  if (!running_) return;
  for (const Request& request : takeQueued(WhileRunning::Answer)) answer(request);
  for (const Request& request : takeQueued(WhileRunning::Refuse)) {
    refuse(request, Error("the program is running", "Pause it first."), "notStopped");
  }
  if (isQueued(WhileRunning::Interrupt)) {
    abandoned_ = true;
    return control_.abandon();
  }
  if (isQueued(WhileRunning::Interject) && !interjecting_.exchange(true) &&
      !control_.interject([this] { serveInterjections(); })) {
    interjecting_ = false;
  }
  const auto now = std::chrono::steady_clock::now();
  if (pauseWanted_ && now - lastPause_ >= kRepeatInterval) {
    lastPause_ = now;
    if (control_.pause()) pauseWanted_ = false;
  }
}

void Dispatcher::serveInterjections() {
  interjecting_ = false;
  for (const Request& request : takeQueued(WhileRunning::Interject)) answer(request);
}

bool Dispatcher::isQueued(WhileRunning policy) const {
  const std::lock_guard lock(queueMutex_);
  return std::ranges::any_of(
      queue_, [&](const Request& request) { return routes_.at(request.command).policy == policy; });
}

std::deque<Dispatcher::Request> Dispatcher::takeQueued(WhileRunning policy) {
  const std::lock_guard lock(queueMutex_);
  std::deque<Request> taken;
  std::deque<Request> kept;
  // What follows an interruption, such as a restart, is meant for the time after it.
  bool interrupted = false;
  for (Request& request : queue_) {
    const WhileRunning own = routes_.at(request.command).policy;
    interrupted = interrupted || own == WhileRunning::Interrupt;
    (own == policy && !interrupted ? taken : kept).push_back(std::move(request));
  }
  queue_ = std::move(kept);
  return taken;
}

std::stop_token Dispatcher::cancellation() {
  const std::lock_guard lock(queueMutex_);
  return current_.cancel.get_token();
}

void Dispatcher::pause() {
  pauseWanted_ = true;
  wakeReader();
}

void Dispatcher::finish() {
  finished_ = true;
  wakeReader();
}

void Dispatcher::wakeReader() {
  writeAll(wake_.writer.get(), "!");
}

}  // namespace warpstep::dap
