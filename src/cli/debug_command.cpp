#include "cli/debug_command.h"

#include <fmt/core.h>

#include <memory>

#include "cli/terminal_build.h"
#include "cli/terminal_session.h"
#include "debug/focus_syntax.h"

namespace warpstep::cli {
namespace {

struct Arguments {
  std::string target;
  std::string device = "auto";
  std::string focus;
  std::string logFile;
  std::string processId;
  std::string coreFile;
  bool isCommand = false;
  TerminalSession::Setup session;
  debug::Options options;
};

void refuseUnimplemented(const Arguments& arguments) {
  const char* option = !arguments.processId.empty()  ? "--pid"
                       : !arguments.coreFile.empty() ? "--core"
                       : arguments.isCommand         ? "--exec"
                                                     : nullptr;
  if (option == nullptr) return;
  throw Error(fmt::format("`debug {}` is not implemented", option),
              "Name a source file, a project's folder or an executable, and warpstep starts it.");
}

int debugTarget(Arguments arguments, const std::vector<std::string>& programArguments) {
  refuseUnimplemented(arguments);
  debug::Options& options = arguments.options;
  const run::DeviceRequest device = run::DeviceRequest::parse(arguments.device);
  if (!arguments.focus.empty())
    options.focus = debug::parseFocus(arguments.focus, {}, std::nullopt);

  const project::BuildResult built =
      buildInTerminal({.target = arguments.target, .stream = stdout});
  options.device = run::chooseDevice(device, run::Job::Debug, built.executable);
  if (!options.device.note.empty()) fmt::print("{}\n", options.device.note);
  std::fflush(stdout);

  options.program.arguments = programArguments.empty() ? built.defaultArguments : programArguments;
  options.program.arguments.insert(options.program.arguments.begin(), built.executable);
  for (const auto& [from, to] : built.sourceMap) options.sourceMap.emplace_back(from, to);
  arguments.session.logFile = arguments.logFile;
  if (fs::path(arguments.target).extension() == ".cu") {
    arguments.session.mainFile = resolvePath(arguments.target);
  }
  return TerminalSession(std::move(options), std::move(arguments.session)).run();
}

}  // namespace

Subcommand debugCommand() {
  const auto arguments = std::make_shared<Arguments>();
  return {.name = "debug",
          .summary = "Build a program and debug it in the terminal",
          .examples =
              "Examples:\n"
              "  warpstep debug add.cu\n"
              "  warpstep debug --focus '3,2 5,7' -ex 'break sum.cu:11' -ex run . -- 1024\n"
              "  warpstep debug --batch -ex 'break add' -ex run -ex 'lanes threadIdx.x' add.cu",
          .parameters =
              {{"TARGET", &arguments->target, "A .cu file, a project's folder or an executable"},
               {"--device", &arguments->device, "auto, gpu, gpu:N or virtual", "DEVICE"},
               {"--ex", &arguments->session.commands, "Run a command first; also written -ex",
                "COMMAND"},
               {"--batch", &arguments->session.batch, "Leave after those commands"},
               {"--focus", &arguments->focus, "The thread to follow, such as '3,2 5,7'", "THREAD"},
               {"--break-on-launch", &arguments->options.breakOnLaunch, "Stop in every kernel"},
               {"--stop-every-warp", &arguments->options.stopEveryWarp,
                "Let every warp stop at a breakpoint, as cuda-gdb does"},
               {"--log", &arguments->logFile, "Add the conversation with gdb to a file", "FILE"},
               {"--pid", &arguments->processId, "Not implemented", "N"},
               {"--core", &arguments->coreFile, "Not implemented", "FILE"},
               {"--exec", &arguments->isCommand, "Not implemented"}},
          .takesProgramArguments = true,
          .run = [arguments](const std::vector<std::string>& programArguments) {
            return debugTarget(*arguments, programArguments);
          }};
}

}  // namespace warpstep::cli
