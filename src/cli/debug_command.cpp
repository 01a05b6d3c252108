#include "cli/debug_command.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/lists.h"
#include "base/text.h"
#include "captures/file_format.h"
#include "cli/terminal_build.h"
#include "cli/terminal_session.h"
#include "debug/device_selection.h"
#include "debug/focus_syntax.h"
#include "project/built_units.h"
#include "project/command_builds.h"
#include "project/garbled_paths.h"
#include "project/workspace.h"
#include "ptx/elf_file.h"

namespace warpstep::cli {
namespace {

struct Arguments {
  std::string target;
  std::string device = "auto";
  std::string focus;
  std::string logFile;
  std::string processId;
  std::string coreFile;
  std::string rank;
  bool keepsKernels = false;
  TerminalSession::Setup session;
  debug::Options options;
};

template <typename Number>
Number numberOf(const std::string& text, const char* option, Number least) {
  const std::optional<Number> number = parseInteger<Number>(text);
  if (number && *number >= least) return *number;
  throw usageError(
      fmt::format("{} takes a number from {} on, and '{}' is none", option, least, text));
}

void readOptions(Arguments& arguments, const std::vector<std::string>& words) {
  debug::Options& options = arguments.options;
  if (!arguments.focus.empty()) {
    options.focus = debug::parseFocus(arguments.focus, {}, std::nullopt);
  }
  if (!arguments.processId.empty()) options.processId = numberOf(arguments.processId, "--pid", 1);
  if (!arguments.rank.empty()) options.rank = numberOf(arguments.rank, "--rank", 0);
  options.coreFile = arguments.coreFile;
  options.compileConditions = !arguments.keepsKernels;
  const std::array ways{options.isCommand, options.processId != 0, !options.coreFile.empty(),
                        !options.remote.empty()};
  if (std::ranges::count(ways, true) > 1) {
    throw usageError("--exec, --pid, --core and --target exclude each other");
  }
  if (options.isCommand && (words.empty() || !arguments.target.empty())) {
    throw usageError("--exec takes a command after `--`, and no target",
                     "For example: warpstep debug --exec -- python3 train.py");
  }
  if (!arguments.rank.empty() && !options.isCommand) {
    throw usageError("--rank picks a process of the command that --exec runs",
                     "For example: warpstep debug --rank 1 --exec -- mpirun -n 2 ./solver");
  }
  const fs::path log = arguments.logFile;
  if (project::isSource(log) || project::isHeader(log) || (isFile(log) && ptx::isElfFile(log))) {
    throw usageError(arguments.logFile + " is not a log, so warpstep will not add to it",
                     "--log takes the name of a file to write, as in --log gdb.log.");
  }
  if (options.joinsProgram() && !words.empty()) {
    throw usageError("a program that is running or has ended takes no arguments");
  }
}

void buildTarget(Arguments& arguments, const std::vector<std::string>& words) {
  debug::Options& options = arguments.options;
  const project::BuildResult built =
      buildInTerminal({.target = arguments.target, .stream = stdout});
  options.program.arguments = words.empty() ? built.defaultArguments : words;
  options.program.arguments.insert(options.program.arguments.begin(), built.executable);
  append(options.sourceMap, built.sourceMap);
  options.findUnits = [executable = built.executable] { return project::unitsOf(executable); };
}

int debugTarget(Arguments arguments, const std::vector<std::string>& words) {
  debug::Options& options = arguments.options;
  const run::DeviceRequest device = run::DeviceRequest::parse(arguments.device);
  readOptions(arguments, words);
  if (options.isCommand) {
    options.program.arguments = words;
    project::wrapBuildsOf(options.program, false);
    options.sourceMap = project::mappingsOfGarbledPathsOf(options.program);
  } else if (captures::isCaptureFile(arguments.target)) {
    options.captureFile = resolvePath(arguments.target);
  } else if (!options.joinsProgram() || !arguments.target.empty()) {
    buildTarget(arguments, words);
  }
  debug::chooseDevice(options, device);
  if (!options.device.note.empty()) fmt::print("{}\n", options.device.note);
  std::fflush(stdout);

  arguments.session.logFile = arguments.logFile;
  if (fs::path(arguments.target).extension() == ".cu") {
    arguments.session.mainFile = resolvePath(arguments.target);
  }
  return TerminalSession(std::move(options), std::move(arguments.session)).run();
}

}  // namespace

Subcommand debugCommand() {
  const auto arguments = std::make_shared<Arguments>();
  return {
      .name = "debug",
      .summary = "Build a program and debug it in the terminal",
      .examples =
          "Examples:\n"
          "  warpstep debug add.cu\n"
          "  warpstep debug --focus '3,2 5,7' -ex 'break sum.cu:11' -ex run . -- 1024\n"
          "  warpstep debug --batch -ex 'break add' -ex run -ex 'lanes threadIdx.x' add.cu\n"
          "  warpstep debug --exec -- python3 train.py",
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
           {"--no-compiled-conditions", &arguments->keepsKernels,
            "On a real GPU, leave every condition to cuda-gdb"},
           {"--kernel", &arguments->options.kernelPattern, "Stop only in these kernels", "PATTERN"},
           {"--exec", &arguments->options.isCommand,
            "Debug the command after -- in place of a TARGET"},
           {"--rank", &arguments->rank, "Which of mpirun's processes to debug (default: 0)", "N"},
           {"--pid", &arguments->processId, "Attach to a program that runs on a real GPU", "N"},
           {"--core", &arguments->coreFile, "Open a GPU core dump", "FILE"},
           {"--target", &arguments->options.remote, "Connect to a cuda-gdbserver", "HOST:PORT"}},
      .takesProgramArguments = true,
      .run = [arguments](const std::vector<std::string>& programArguments) {
        return debugTarget(*arguments, programArguments);
      }};
}

}  // namespace warpstep::cli
