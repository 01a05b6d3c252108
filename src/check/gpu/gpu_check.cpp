#include "check/gpu/gpu_check.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cctype>
#include <csignal>

#include "base/kernel_pattern.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/gpu/repeated_input.h"
#include "check/gpu/sanitizer_findings.h"
#include "run/card/card_reports.h"
#include "toolchain/diagnoses.h"
#include "toolchain/probing.h"

namespace warpstep::check::gpu {
namespace {

constexpr std::string_view kUseVirtual = "Check on the virtual GPU, with --device virtual.";
constexpr std::string_view kFirstTool = "memcheck";
/// It must see what all kernels write, so `--kernel` can only filter its findings.
constexpr std::string_view kInitcheck = "initcheck";
constexpr std::string_view kLaterTools[] = {"racecheck", kInitcheck, "synccheck"};

Error notChecked(std::string_view tool, const std::string& failure) {
  const std::string lead = fmt::format("compute-sanitizer's {} did not check the program: ", tool);
  if (contains(failure, "before first instrumented API call")) {
    return Error(lead + "it ended before its first CUDA call",
                 "See whether it reaches CUDA with `warpstep run`.");
  }
  const std::optional<toolchain::Diagnosis> known = toolchain::diagnose(failure);
  const bool applies = known && (known->problem != toolchain::Problem::WslDebuggingOff ||
                                 toolchain::thisPlatform().isWsl);
  return Error(lead + failure, applies ? known->advice() : std::string(kUseVirtual));
}

/// The sanitizer looks for it in mangled names, so it may let a few more kernels through.
std::string expressionFor(std::string_view kernelPattern) {
  std::vector<std::string> alternatives;
  for (const std::string_view name : split(kernelPattern, '|')) {
    std::string& expression = alternatives.emplace_back();
    for (const char letter : trim(name.substr(0, name.find('<')))) {
      const bool isKept = std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
      expression += isKept ? std::string(1, letter) : ".*";
    }
  }
  return join(alternatives, "|");
}

class SanitizerRuns {
 public:
  SanitizerRuns(const run::RunRequest& request, SanitizerOptions options)
      : request_(request), options_(std::move(options)), supervisor_(request) {}

  int runAll() {
    const Termination end = runUnder(kFirstTool);
    for (const std::string_view tool : kLaterTools) {
      if (isOver_) {
        run::say(
            fmt::format("warpstep: {} and the tools after it wait until the program runs to "
                        "its end\n",
                        tool));
        break;
      }
      run::say(fmt::format("warpstep: running the program again, under {}\n", tool));
      runUnder(tool);
    }
    return supervisor_.conclude(end);
  }

 private:
  Command commandFor(std::string_view tool, const fs::path& log) const {
    Command command = request_.command;
    command.arguments = {options_.sanitizer, "--tool", std::string(tool)};
    append<std::string>(command.arguments,
                        {"--log-file", replaceAll(log.native(), "%", "%%"), "--strip-paths", "no",
                         "--print-limit", "1000", "--target-processes", "all"});
    // Only failures that the program never sees are findings, and copying is no use of a value.
    if (tool == kFirstTool) append<std::string>(command.arguments, {"--report-api-errors", "no"});
    if (tool == kInitcheck) {
      append<std::string>(command.arguments, {"--check-api-memory-access", "no"});
    } else if (!options_.kernelPattern.empty()) {
      append<std::string>(command.arguments,
                          {"--kernel-name", "regex=" + expressionFor(options_.kernelPattern)});
    }
    const size_t program = command.arguments.size();
    append(command.arguments, request_.command.arguments);
    command.arguments[program] =
        fs::absolute(findProgram(command.arguments[program]).value_or(command.arguments[program]));
    command.environment.merge(run::environmentFor(request_.device));
    return command;
  }

  Termination runUnder(std::string_view tool) {
    const bool isFirst = tool == kFirstTool;
    run::CardWatchOptions options = isFirst ? reportingTo(supervisor_) : run::CardWatchOptions();
    std::optional<run::CardFault> fault;
    const auto reportFault = std::exchange(options.onFault, [&](const run::CardFault& seen) {
      const std::lock_guard lock(mutex_);
      fault = seen;
    });
    // The sanitizer is far slower than the watch.
    options.maxAllocatorCalls = UINT64_MAX;
    run::CardWatch watch(std::move(options));

    const fs::path logFile = folder_.path() / tool;
    Command command = commandFor(tool, logFile);
    command.environment = watch.environment(command.environment);
    Termination end = run::runToEnd(command, {input_.next(), isFirst ? 1 : -1, isFirst ? 2 : -1});
    watch.close();

    const SanitizerLog log = parseSanitizerLog(isFile(logFile) ? readFile(logFile) : "");
    for (const auto& finding : findingsOf(log, watch.allocations(), supervisor_.reports())) {
      const bool isLeftOut = tool == kInitcheck && finding.culprit &&
                             !matchesKernel(options_.kernelPattern, finding.culprit->kernel);
      if (!isLeftOut) supervisor_.report(finding);
    }
    if (fault && reportFault && log.reports.empty()) reportFault(*fault);
    if (end.signal == SIGINT || end.signal == SIGTERM) throw interruptedError();
    if (!log.failure.empty()) throw notChecked(tool, log.failure);
    isOver_ = isFirst && (fault || log.programCrashed);
    if (log.programCrashed && end.succeeded()) end.exitCode = 1;
    return end;
  }

  const run::RunRequest& request_;
  SanitizerOptions options_;
  run::Supervisor supervisor_;
  TemporaryFolder folder_;
  RepeatedInput input_{folder_.path() / "input"};
  std::mutex mutex_;
  bool isOver_ = false;  ///< Further tools would only meet the same end.
};

}  // namespace

fs::path findSanitizer() {
  const std::vector<fs::path> found = toolchain::findInstalled("compute-sanitizer");
  if (!found.empty()) return found.front();
  throw Error("compute-sanitizer is not on PATH, nor in CUDA_HOME or /usr/local/cuda",
              "It comes with the CUDA toolkit, and as conda-forge's cuda-sanitizer-api. " +
                  std::string(kUseVirtual));
}

int checkOnGpu(const run::RunRequest& request, const SanitizerOptions& options) {
  return SanitizerRuns(request, options).runAll();
}

}  // namespace warpstep::check::gpu
