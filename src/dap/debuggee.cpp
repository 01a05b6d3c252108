#include "dap/debuggee.h"

#include <sys/wait.h>

#include <csignal>

#include "base/error.h"

namespace warpstep::dap {
namespace {

constexpr std::chrono::seconds kTimeToEnd{2};

}  // namespace

void Debuggee::prepareToDebug(debug::Options options, debug::Listener listener,
                              std::unique_ptr<ProgramStreams> streams) {
  streams_ = std::move(streams);
  options.descriptors = streams_->descriptors();
  debugger_.emplace(std::move(options), std::move(listener));
  console_.emplace(*debugger_, false);
}

void Debuggee::prepareToRun(Command command, std::unique_ptr<ProgramStreams> streams) {
  streams_ = std::move(streams);
  plainCommand_ = std::move(command);
}

debug::Stop Debuggee::start() {
  return plainCommand_ ? runPlainly() : launched().start();
}

debug::Stop Debuggee::runPlainly() {
  std::unique_lock lock(plainMutex_);
  const std::array<int, 3> descriptors = streams_->descriptors();
  plainRun_.emplace(*plainCommand_,
                    SpawnOptions{.descriptors = {descriptors.begin(), descriptors.end()}});
  lock.unlock();
  // Left uncollected, the process keeps its number for as long as another thread may signal it.
  siginfo_t ending{};
  while (::waitid(P_PID, plainRun_->pid(), &ending, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  lock.lock();
  plainRun_->signal(SIGKILL);
  const Termination termination = plainRun_->wait();
  plainRun_.reset();
  askedToEnd_.reset();
  return {.reason = debug::Stop::Reason::Exited, .termination = termination};
}

void Debuggee::flushOutput() {
  if (streams_) streams_->flush();
}

void Debuggee::end() {
  console_.reset();
  debugger_.reset();
  plainCommand_.reset();
  streams_.reset();
}

debug::Debugger& Debuggee::launched() {
  if (!debugger_) throw Error("no program is being debugged");
  return *debugger_;
}

debug::Debugger& Debuggee::stopped() {
  if (!launched().isAlive()) throw Error("the program is not running");
  return *debugger_;
}

debug::KernelInspector& Debuggee::kernel() {
  debug::KernelInspector* kernel = stopped().kernel();
  if (kernel == nullptr) {
    throw Error("the program is not stopped in a kernel", "Set a breakpoint in one and continue.");
  }
  return *kernel;
}

debug::Console& Debuggee::console() {
  launched();
  return *console_;
}

bool Debuggee::signalPlainRun(int number) {
  const std::lock_guard lock(plainMutex_);
  if (!plainRun_) return false;
  if (number == SIGTERM) {
    const auto now = std::chrono::steady_clock::now();
    if (!askedToEnd_) askedToEnd_ = now;
    if (now - *askedToEnd_ > kTimeToEnd) number = SIGKILL;
  }
  plainRun_->signal(number);
  return true;
}

bool Debuggee::pause() {
  if (!debugger_) return signalPlainRun(SIGINT);
  debugger_->pause();
  return false;
}

void Debuggee::abandon() {
  if (debugger_) return debugger_->abandon();
  signalPlainRun(SIGTERM);
}

bool Debuggee::interject(std::function<void()> action) {
  if (debugger_) return debugger_->interject(std::move(action));
  // With no debugger the debugger's thread only waits, so the caller's may stand in for it.
  action();
  return true;
}

}  // namespace warpstep::dap
