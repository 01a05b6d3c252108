#include "run/run_program.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

namespace warpstep::run {
namespace {

constexpr std::array kRelayedSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

/// While it lives, signals that are sent to warpstep go to the program instead.
class SignalRelay {
 public:
  explicit SignalRelay(pid_t program) {
    target = program;
    struct sigaction action{};
    action.sa_sigaction = relay;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (size_t index = 0; index < previous_.size(); ++index) {
      ::sigaction(kRelayedSignals[index], &action, &previous_[index]);
    }
  }
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;

  ~SignalRelay() {
    for (size_t index = 0; index < previous_.size(); ++index) {
      ::sigaction(kRelayedSignals[index], &previous_[index], nullptr);
    }
  }

 private:
  static void relay(int number, siginfo_t* info, void* /*context*/) {
    // The terminal's keys reach the program by themselves.
    const bool isFromKey = info->si_code == SI_KERNEL && number != SIGHUP;
    if (!isFromKey) ::kill(target, number);
  }

  static inline std::atomic<pid_t> target;
  std::array<struct sigaction, kRelayedSignals.size()> previous_{};
};

/// In one piece, so that reports from several threads do not mix.
void say(const std::string& text) {
  writeAll(STDERR_FILENO, text);
}

Termination runToEnd(const Command& command) {
  Process program(command, {.ownSession = false});
  const SignalRelay relay(program.pid());
  return program.wait();
}

int statusAfter(const Termination& end) {
  if (end.signal != 0 && end.signal != SIGINT && end.signal != SIGPIPE) {
    say("warpstep: the program was ended by " + signalText(end.signal) + "\n");
  }
  return end.status();
}

int runOnVirtualGpu(RunRequest& request) {
  const Reports reports(request.mapSource);
  std::atomic<bool> foundError = false;
  std::atomic<bool> refused = false;
  const auto reportError = [&](const std::string& text) {
    foundError = true;
    say(text);
  };

  Termination end;
  {
    const vgpu::Server server({
        .architecture = request.architecture,
        .onUnseenFailure =
            [&](const vgpu::FailedCall& failed) { reportError(reports.unseenFailure(failed)); },
        .onRefusal =
            [&](const Error& error, pid_t, const vgpu::CallStack& stack) {
              refused = true;
              say(reports.refusal(error, stack));
            },
        .onFault = [&](const vgpu::Fault& fault,
                       const vgpu::CallStack& site) { reportError(reports.fault(fault, site)); },
        .onCrash =
            [&](const vgpu::HostCrash& crash) {
              reportError(
                  reports.crash(crash, server.explainAddress(crash.address, crash.process)));
            },
        .onNote = [](const std::string& note) { say("warpstep: note: " + note + "\n"); },
    });
    request.command.environment = server.environment(request.command.environment);
    end = runToEnd(request.command);
  }
  const int status = statusAfter(end);
  if (refused) return static_cast<int>(ExitStatus::Failure);
  return status == 0 && foundError ? static_cast<int>(ExitStatus::Finding) : status;
}

}  // namespace

int runProgram(RunRequest request) {
  if (!request.device.note.empty()) say("warpstep: " + request.device.note + "\n");
  if (request.device.isVirtual) return runOnVirtualGpu(request);
  request.command.environment.merge(environmentFor(request.device));
  return statusAfter(runToEnd(request.command));
}

}  // namespace warpstep::run
