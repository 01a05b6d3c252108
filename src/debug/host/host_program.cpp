#include "debug/host/host_program.h"

#include <csignal>
#include <cstring>

#include "base/text.h"
#include "gdb/start_script.h"
#include "toolchain/debuggers.h"

namespace warpstep::debug {
namespace {

using namespace std::chrono_literals;

constexpr auto kPollInterval = 250ms;
/// A program that blocks SIGINT never sees gdb's interrupt; after this long it gets SIGSTOP.
constexpr auto kInterruptPatience = 1s;

gdb::Client::Setup setupFor(const Options& options, const Listener& listener) {
  fs::path debugger = options.debuggerPath;
  if (debugger.empty()) {
    debugger =
        options.device.isVirtual ? toolchain::findHostDebugger() : toolchain::findCudaDebugger();
  }
  Command command{.arguments = {debugger}};
  command.arguments.insert(command.arguments.end(), options.debuggerArguments.begin(),
                           options.debuggerArguments.end());
  return {command, options.descriptors, listener.onTraffic};
}

int signalNumber(std::string_view name) {
  for (int number = 1; number < NSIG; ++number) {
    const char* known = ::sigabbrev_np(number);
    if (known != nullptr && name.ends_with(known) && name.size() == std::strlen(known) + 3) {
      return number;
    }
  }
  return SIGKILL;
}

}  // namespace

HostProgram::HostProgram(const Options& options, const Listener& listener)
    : gdb_(setupFor(options, listener)), onRealGpu_(!options.device.isVirtual) {
  for (const char* setting :
       {"mi-async on", "confirm off", "breakpoint pending on", "width 0", "print object on",
        "print repeats unlimited", "print static-members off", "print frame-arguments none",
        "print thread-events off", "print null-stop on", "unwindonsignal on"}) {
    gdb_.attempt(std::string("-gdb-set ") + setting);
  }
  gdb_.attempt("-enable-pretty-printing");
  gdb_.console("handle SIGSTOP stop nopass");
  for (const auto& [from, to] : options.sourceMap) {
    gdb_.console("set substitute-path " + gdb::quote(from.string()) + " " +
                 gdb::quote(to.string()));
  }
  gdb_.execute("-file-exec-and-symbols " + gdb::quote(options.program.arguments.at(0)));
  for (const std::string& command : options.setupCommands) {
    try {
      command.starts_with('-') ? (void)gdb_.execute(command) : (void)gdb_.console(command);
    } catch (const gdb::CommandError& error) {
      listener.onNotice("The set-up command `" + command + "` failed: " + error.what());
    }
  }
}

void HostProgram::prepareStart(const Command& program) {
  const fs::path script = folder_.path() / "start.sh";
  writeFile(script, gdb::startScript(program));
  gdb_.console("set exec-wrapper /bin/sh " + shellQuote(script.string()));
}

void HostProgram::resume(const std::string& command) {
  // A function that an expression called may have left a stop behind.
  while (gdb_.takeStop(0ms)) {
  }
  ++resumptions_;
  gdb_.takePrinted();
  gdb_.execute(command);
}

std::optional<HostStop> HostProgram::pollStop() {
  if (interruptWanted_.exchange(false)) sendInterrupt();
  if (std::optional<gdb::Value> record = gdb_.takeStop(kPollInterval)) {
    interruptSent_.reset();
    return interpret(std::move(*record));
  }
  const bool overdue =
      interruptSent_ && std::chrono::steady_clock::now() - *interruptSent_ > kInterruptPatience;
  if (const pid_t pid = gdb_.programPid(); overdue && !onRealGpu_ && pid > 0) {
    ::kill(pid, SIGSTOP);
    interruptSent_.reset();
  }
  return std::nullopt;
}

HostStop HostProgram::waitForStop() {
  while (true) {
    if (std::optional<HostStop> stop = pollStop()) return *stop;
  }
}

HostStop HostProgram::halt() {
  interruptWanted_ = false;
  if (std::optional<gdb::Value> record = gdb_.takeStop(0ms)) return interpret(std::move(*record));
  sendInterrupt();
  return waitForStop();
}

void HostProgram::interrupt() {
  interruptWanted_ = true;
  gdb_.wake();
}

void HostProgram::sendInterrupt() {
  if (interruptSent_) return;
  interruptExpected_ = true;
  interruptSent_ = std::chrono::steady_clock::now();
  gdb_.attempt("-exec-interrupt");
}

HostStop HostProgram::interpret(gdb::Value record) {
  const std::string& reason = record["reason"].text;
  const std::string& signal = record["signal-name"].text;
  HostStop stop{.thread = record["thread-id"].integer()};
  if (reason.starts_with("exited")) {
    stop.kind = HostStop::Kind::Exited;
    stop.termination.exitCode = parseInteger<int>(record["exit-code"].text, 8).value_or(0);
    if (!signal.empty()) stop.termination.signal = signalNumber(signal);
  } else if (reason == "breakpoint-hit") {
    stop.kind = HostStop::Kind::Breakpoint;
  } else if (reason == "end-stepping-range") {
    stop.kind = HostStop::Kind::Stepped;
  } else if (reason == "signal-received") {
    const bool ours = (signal == "SIGINT" && std::exchange(interruptExpected_, false)) ||
                      signal == "SIGSTOP" || signal == "0";
    if (!ours) {
      stop.kind = HostStop::Kind::Faulted;
      stop.fault = {signal,
                    "The program received " + signal + ": " + record["signal-meaning"].text + "."};
    }
  }
  stop.record = std::move(record);
  return stop;
}

}  // namespace warpstep::debug
