#include "cli/lsp_command.h"

#include <unistd.h>

#include <memory>

#include "lsp/server.h"

namespace warpstep::cli {

Parameter clangdParameter(std::string& program) {
  return {"--clangd", &program, "The clangd to use (default: the newest installed)", "PROGRAM"};
}

Subcommand lspCommand() {
  struct Arguments {
    std::string clangd;
    bool stdio = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  return {
      .name = "lsp",
      .summary = "Serve an editor with the Language Server Protocol, on standard input and output",
      .parameters = {clangdParameter(arguments->clangd),
                     {"--stdio", &arguments->stdio, "Accepted for editors that always pass it"}},
      .run = [arguments](const std::vector<std::string>&) {
        return lsp::serve(STDIN_FILENO, STDOUT_FILENO, arguments->clangd, WARPSTEP_VERSION);
      }};
}

}  // namespace warpstep::cli
