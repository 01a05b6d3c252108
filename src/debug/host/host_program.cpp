#include "debug/host/host_program.h"

#include <fmt/core.h>

#include <csignal>

#include "base/lists.h"
#include "base/preload.h"
#include "base/process_facts.h"
#include "base/signal_names.h"
#include "base/text.h"
#include "debug/host/command_processes.h"
#include "debug/host/core_dump.h"
#include "debug/host/set_up_problems.h"
#include "gdb/start_script.h"
#include "toolchain/debuggers.h"
#include "toolchain/diagnoses.h"

namespace warpstep::debug {
namespace {

using namespace std::chrono_literals;

constexpr auto kPollInterval = 250ms;
constexpr auto kCommandPollInterval = 5ms;
/// A program that blocks SIGINT never sees gdb's interrupt; after this long it gets SIGSTOP.
constexpr auto kInterruptPatience = 1s;

/// cuda-gdb crashes or hangs if it is told over MI to attach to a program that uses a GPU, so it is
/// started for that purpose.
std::vector<std::string> argumentsToAttach(pid_t process) {
  return {"-iex", "set mi-async on", "-p", std::to_string(process)};
}

gdb::Client::Setup setupFor(const Options& options, const Listener& listener) {
  if (!options.captureFile.empty()) return {};
  fs::path debugger = options.debuggerPath;
  if (debugger.empty()) {
    debugger =
        options.device.isVirtual ? toolchain::findHostDebugger() : toolchain::findCudaDebugger();
  }
  Command command{.arguments = {debugger}};
  command.arguments.insert(command.arguments.end(), options.debuggerArguments.begin(),
                           options.debuggerArguments.end());
  if (options.processId != 0) append(command.arguments, argumentsToAttach(options.processId));
  return {command, options.descriptors, listener.onTraffic, !options.joinsProgram()};
}

int signalNumber(std::string_view name) {
  for (int number = 1; number < NSIG; ++number) {
    if (name == fmt::format("SIG{}", signalAbbreviation(number))) return number;
  }
  return SIGKILL;
}

}  // namespace

HostProgram::HostProgram(const Options& options, const Listener& listener)
    : options_(options),
      listener_(listener),
      gdb_(setupFor(options, listener)),
      onRealGpu_(!options.device.isVirtual) {
  diagnosing(gdb_, [&] {
    if (options.processId != 0) requireAttached(options.processId);
    configure();
  });
}

void HostProgram::configure() {
  for (const char* setting :
       {"mi-async on", "confirm off", "breakpoint pending on", "width 0", "print object on",
        "print repeats unlimited", "print static-members off", "print frame-arguments none",
        "print thread-events off", "print null-stop on", "unwindonsignal on"}) {
    gdb_.attempt(std::string("-gdb-set ") + setting);
  }
  gdb_.attempt("-enable-pretty-printing");
  gdb_.console("handle SIGSTOP stop nopass");
  for (const auto& [from, to] : options_.sourceMap) {
    if (isFile(to)) gdb_.attempt("-gdb-set basenames-may-differ on");
    gdb_.console("set substitute-path " + gdb::quote(from.string()) + " " +
                 gdb::quote(to.string()));
  }
  if (!options_.isCommand && options_.processId == 0 && !options_.program.arguments.empty()) {
    gdb_.execute("-file-exec-and-symbols " + gdb::quote(options_.program.arguments[0]));
  }
  for (const std::string& command : options_.setupCommands) {
    try {
      command.starts_with('-') ? (void)gdb_.execute(command) : (void)gdb_.console(command);
    } catch (const gdb::CommandError& error) {
      listener_.onNotice("The set-up command `" + command + "` failed: " + error.what());
    }
  }
}

bool HostProgram::debugs(pid_t task) const {
  return !options_.isCommand || hasThread(attached_, task);
}

void HostProgram::setUp(const std::string& command) {
  gdb_.execute(command);
  setUpCommands_.push_back(command);
}

HostProgram::~HostProgram() {
  if (command_) command_->end();
}

void HostProgram::prepareStart(Command program) {
  // LeakSanitizer cannot work under a debugger, and would fail the program at its end.
  prependTo(program.environment, "ASAN_OPTIONS", "detect_leaks=0");
  if (options_.isCommand) {
    program_ = std::move(program);
    return;
  }
  const fs::path script = folder_.path() / "start.sh";
  writeFile(script, gdb::startScript(program));
  gdb_.console("set exec-wrapper /bin/sh " + shellQuote(script.string()));
}

HostStop HostProgram::join() {
  if (!options_.coreFile.empty()) return openCoreDump(gdb_, options_.coreFile, folder_.path());
  try {
    if (!options_.remote.empty()) gdb_.execute("-target-select remote " + options_.remote);
  } catch (const gdb::CommandError& error) {
    throw Error(fmt::format("cannot connect to {}", error.what()),
                "On the machine with the GPU, run `cuda-gdbserver HOST:PORT PROGRAM`.");
  }
  return {.thread = 1, .record = gdb_.takeStop(0ms).value_or(gdb::Value{})};
}

void HostProgram::resume(const std::string& command) {
  if (options_.isCommand && !command_) {
    command_ = std::make_unique<CommandProcesses>(program_, options_, [this] { gdb_.wake(); });
  }
  if (isBetweenProcesses()) return;
  // A function that an expression called may have left a stop behind.
  while (gdb_.takeStop(0ms)) {
  }
  ++resumptions_;
  gdb_.takePrinted();
  diagnosing(gdb_, [&] { gdb_.execute(command); });
}

std::optional<HostStop> HostProgram::pollStop() {
  if (!command_) return pollGdb();
  if (isBetweenProcesses()) return pollBetweenProcesses();
  std::optional<HostStop> stop = command_->hasSummons() ? halt() : pollGdb();
  if (!stop) return std::nullopt;
  if (stop->kind == HostStop::Kind::Exited) {
    attached_ = 0;
    return std::nullopt;
  }
  return stop->kind == HostStop::Kind::Interrupted && command_->hasSummons() ? answerSummons()
                                                                             : stop;
}

std::optional<HostStop> HostProgram::pollBetweenProcesses() {
  if (command_->hasSummons()) return answerSummons();
  if (interruptWanted_.exchange(false)) return HostStop{};
  const std::optional<Termination> end = command_->waitForEnd(kCommandPollInterval);
  if (!end) return std::nullopt;
  if (command_->hasMissedAny()) {
    listener_.onNotice(
        "A process loaded kernels by a library's bare name while it used the GPU, when cuda-gdb "
        "cannot attach. Load the library by its path.");
  } else if (!command_->hasChosenAny()) {
    listener_.onNotice(fmt::format(
        "No process of the command{} loaded kernels that can be debugged. They must be in an "
        "executable, or in a library that was compiled with nvcc -G.",
        options_.rank != 0 ? fmt::format(" with rank {}", options_.rank) : ""));
  }
  return HostStop{.kind = HostStop::Kind::Exited, .termination = *end};
}

HostStop HostProgram::answerSummons() {
  const CommandProcesses::Summons summons = *command_->takeSummons();
  const bool isNew = summons.process != attached_;
  if (isNew) attach(summons.process);
  return {.kind = HostStop::Kind::CodeLoaded,
          .thread = 1,
          .loadedFile = summons.file,
          .isNewProcess = isNew};
}

void HostProgram::requireAttached(pid_t process) {
  // gdb answers its first command once it has attached.
  gdb_.attempt("-gdb-set confirm off");
  if (gdb_.programPid() == process) return;
  throw Error(fmt::format("cannot attach to process {}: {}", process, trim(gdb_.takePrinted())),
              toolchain::explain(toolchain::Problem::TracingForbidden).advice());
}

void HostProgram::attach(pid_t process) {
  gdb_.restart(argumentsToAttach(process));
  requireAttached(process);
  configure();
  for (const std::string& command : setUpCommands_) gdb_.execute(command);
  attached_ = process;
  ++resumptions_;
}

std::optional<HostStop> HostProgram::pollGdb() {
  if (interruptWanted_.exchange(false)) sendInterrupt();
  if (auto record = diagnosing(gdb_, [&] { return gdb_.takeStop(kPollInterval); })) {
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
  while (true) {
    if (std::optional<HostStop> stop = pollGdb()) return *stop;
  }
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
  if (const auto warning = onRealGpu_ && !hasWarned_ ? whyKernelsNeverStop(gdb_) : std::nullopt) {
    hasWarned_ = true;
    listener_.onNotice(*warning);
  }
  const std::string& reason = record["reason"].text;
  const std::string& signal = record["signal-name"].text;
  HostStop stop{.thread = record["thread-id"].integer()};
  if (reason.starts_with("exited")) {
    stop.kind = HostStop::Kind::Exited;
    stop.termination.exitCode = parseInteger<int>(record["exit-code"].text, 8).value_or(0);
    if (!signal.empty()) stop.termination.signal = signalNumber(signal);
  } else if (reason == "breakpoint-hit" || contains(reason, "watchpoint")) {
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
