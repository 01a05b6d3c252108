#include "cli/run_command.h"

#include <fmt/core.h>

#include <memory>

#include "base/text.h"
#include "cli/capture_run.h"
#include "cli/terminal_build.h"
#include "run/run_program.h"

namespace warpstep::cli {
namespace {

using Arguments = RunArguments;

int parseArchitecture(std::string_view text) {
  constexpr int kOldest = 50;
  const std::optional<uint8_t> number =
      text.starts_with("sm_") ? parseInteger<uint8_t>(text.substr(3)) : std::nullopt;
  if (number && *number >= kOldest) return *number;
  throw usageError(fmt::format("'{}' is not an architecture", text),
                   "Name one as sm_75, sm_80 or sm_90.");
}

Command commandToExecute(const Arguments& arguments, const std::vector<std::string>& words) {
  if (words.empty() || !arguments.target.empty() || arguments.release) {
    throw usageError("--exec takes a command after `--`, and neither a target nor --release",
                     "For example: warpstep run --exec -- python3 train.py");
  }
  return {.arguments = words};
}

void buildInto(run::RunRequest& request, const Arguments& arguments,
               const std::vector<std::string>& words) {
  project::BuildResult built = buildInTerminal({.target = arguments.target,
                                                .release = arguments.release,
                                                .architecture = request.architecture});
  request.command.arguments = words.empty() ? built.defaultArguments : words;
  request.command.arguments.insert(request.command.arguments.begin(),
                                   fs::absolute(built.executable));
  request.mapSource = std::bind_front(mapped, std::move(built.sourceMap));
}

int runTarget(const Arguments& arguments, const std::vector<std::string>& words) {
  if (arguments.capture.empty() != arguments.output.empty()) {
    throw usageError("--capture and -o go together",
                     "For example: warpstep run --capture add -o add.wscap add.cu");
  }
  if (namesCapture(arguments, words)) return runCapture(arguments.target);
  if (arguments.capture.empty()) return run::runProgram(requestToRun(arguments, words));
  return runAndCapture(arguments, words);
}

}  // namespace

run::RunRequest requestToRun(const Arguments& arguments, const std::vector<std::string>& words) {
  run::DeviceRequest device = run::DeviceRequest::parse(arguments.device);
  run::RunRequest request;
  if (!arguments.architecture.empty()) {
    request.architecture = parseArchitecture(arguments.architecture);
    if (device.kind == run::DeviceRequest::Kind::Gpu) {
      throw usageError("--arch is for the virtual GPU; a real one has its own architecture");
    }
    device.kind = run::DeviceRequest::Kind::Virtual;
  }
  if (arguments.exec) {
    request.command = commandToExecute(arguments, words);
  } else {
    buildInto(request, arguments, words);
  }
  const std::string& program = request.command.arguments.front();
  request.device = run::chooseDevice(device, run::Job::Run, findProgram(program).value_or(program));
  request.coreOnFault = arguments.coreOnFault;
  if (request.coreOnFault && request.device.isVirtual) {
    throw Error(
        "--core-on-fault needs a real GPU: the virtual one writes no core dumps",
        "`warpstep debug` stops at the fault, and `run --capture` keeps a launch for later.");
  }
  return request;
}

Subcommand runCommand() {
  const auto arguments = std::make_shared<Arguments>();
  return {
      .name = "run",
      .summary = "Build a program and run it, on your GPU or on a virtual one",
      .examples =
          "Examples:\n"
          "  warpstep run add.cu\n"
          "  warpstep run --device virtual --release my-project -- 1024 input.txt",
      .parameters = {{"TARGET", &arguments->target,
                      "A source file, a folder or an executable (default: the current folder)",
                      "PATH"},
                     {"--device", &arguments->device, "auto (the default), gpu, gpu:N or virtual",
                      "DEVICE"},
                     {"--release", &arguments->release, "Optimise, keeping line information"},
                     {"--arch", &arguments->architecture,
                      "Use the virtual GPU, and have it present this architecture", "sm_NN"},
                     {"--capture", &arguments->capture,
                      "Save that launch, or KERNEL:fault, to replay it anywhere", "KERNEL[:N]"},
                     {"-o,--output", &arguments->output, "The file for --capture", "FILE"},
                     {"--core-on-fault", &arguments->coreOnFault,
                      "On a real GPU, write a core dump when a kernel faults"},
                     {"--exec", &arguments->exec, "Run the command after -- in place of a TARGET"}},
      .takesProgramArguments = true,
      .run = [arguments](const std::vector<std::string>& words) {
        return runTarget(*arguments, words);
      }};
}

}  // namespace warpstep::cli
