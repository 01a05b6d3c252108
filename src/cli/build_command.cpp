#include "cli/build_command.h"

#include <fmt/core.h>

#include <memory>

#include "cli/terminal_build.h"

namespace warpstep::cli {

Subcommand buildCommand() {
  struct Arguments {
    std::string target;
    TerminalBuild build{.stream = stdout};
  };
  const auto arguments = std::make_shared<Arguments>();
  return {
      .name = "build",
      .summary = "Build a program for debugging, and print the executable's path",
      .examples =
          "Examples:\n"
          "  warpstep build add.cu\n"
          "  warpstep build --release my-project",
      .parameters = {{"TARGET", &arguments->target,
                      "A source file, a folder or an executable (default: the current folder)",
                      "PATH"},
                     {"--release", &arguments->build.release, "Optimise, keeping line information"},
                     {"-v,--verbose", &arguments->build.verbose, "Print each step"}},
      .run = [arguments](const std::vector<std::string>&) {
        arguments->build.target = arguments->target;
        fmt::print("{}\n", buildInTerminal(arguments->build).executable.string());
        return 0;
      }};
}

}  // namespace warpstep::cli
