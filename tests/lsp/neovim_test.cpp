#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "support/cases.h"
#include "toolchain/probing.h"

namespace warpstep::test {
namespace {

/// Asks as CTRL-X CTRL-O does, after `threadIdx.`, and prints the menu.
constexpr std::string_view kScript = R"(
vim.cmd.edit(vim.env.SOURCE)
vim.api.nvim_create_autocmd('CompleteChanged', { callback = function()
  for _, item in ipairs(vim.fn.complete_info().items) do io.write(item.word, ' ') end
  io.flush()
  os.exit(0)
end })
vim.api.nvim_create_autocmd('DiagnosticChanged', { once = true, callback = function()
  vim.fn.search('threadIdx')
  vim.api.nvim_input('othreadIdx.<C-x><C-o>')
end })
)";

TEST(Neovim, CompletesWithTheDocumentedLines) {
  const fs::path neovim = dataFolder() / "tools/nvim/bin/nvim";
  ASSERT_TRUE(isFile(neovim)) << "the test needs nvim; ./dev test installs it";
  const std::string manual = readFile(testFile("../docs/neovim.md"));
  const TemporaryFolder home;
  writeFile(home.path() / "init.lua",
            "vim.lsp.config" + std::string(textBetween(manual, "vim.lsp.config", "```")));
  writeFile(home.path() / "script.lua", kScript);

  Command command = warpstepCommand({});
  command.arguments = {neovim,
                       "--headless",
                       "-n",
                       "-i",
                       "NONE",
                       "-u",
                       home.path() / "init.lua",
                       "-S",
                       home.path() / "script.lua"};
  command.environment["PATH"] =
      warpstepProgram().parent_path().string() + ":" + toolchain::environmentValue("PATH");
  command.environment["SOURCE"] = stagedCopy("cases/five-elements") / "add.cu";
  command.environment["XDG_STATE_HOME"] = home.path();
  const Captured run = capture(command, {.limit = std::chrono::minutes(4)});
  EXPECT_EQ(run.output, "x y z ") << run.errors;
}

}  // namespace
}  // namespace warpstep::test
