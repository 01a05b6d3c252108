#include "cli/project_commands.h"

#include <fmt/core.h>

#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "project/cache.h"
#include "scaffold/editor_files.h"
#include "scaffold/new_project.h"

namespace warpstep::cli {

Subcommand newCommand() {
  struct Arguments {
    std::string name;
    bool withCmake = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  return {.name = "new",
          .summary = "Make a new CUDA program",
          .examples =
              "Examples:\n"
              "  warpstep new hello.cu\n"
              "  warpstep new --cmake my-project",
          .parameters = {{"NAME", &arguments->name, "A new folder, or a new .cu file", "PATH"},
                         {"--cmake", &arguments->withCmake,
                          "A CMake project with a library and a test"}},
          .run = [arguments](const std::vector<std::string>&) {
            if (arguments->name.empty())
              throw usageError("the new program needs a name", "For example: warpstep new hello");
            for (const fs::path& file :
                 scaffold::createProject(arguments->name, arguments->withCmake)) {
              fmt::print("wrote {}\n", file.string());
            }
            fmt::print("Step into its kernel with: warpstep debug {}\n",
                       shellQuote(arguments->name));
            return 0;
          }};
}

Subcommand initCommand() {
  const auto folder = std::make_shared<std::string>(".");
  return {
      .name = "init",
      .summary = "Write launch.json, tasks.json and compile_commands.json for a project",
      .examples =
          "warpstep needs none of them; they are for changing its defaults, and for other tools.\n"
          "What is in the files already stays.",
      .parameters = {{"FOLDER", folder.get(), "The project (default: the current folder)", "PATH"}},
      .run = [folder](const std::vector<std::string>&) {
        for (const std::string& line : scaffold::writeEditorFiles(resolvePath(*folder)))
          fmt::print("{}\n", line);
        return 0;
      }};
}

Subcommand cleanCommand() {
  return {.name = "clean",
          .summary = "Empty warpstep's cache of builds",
          .run = [](const std::vector<std::string>&) {
            constexpr double kMebibyte = 1 << 20;
            const project::Cleaned cleaned = project::cleanCache();
            fmt::print("Removed {} build{} ({:.1f} MiB) from {}\n", cleaned.builds,
                       cleaned.builds == 1 ? "" : "s",
                       static_cast<double>(cleaned.bytes) / kMebibyte, cacheFolder().string());
            if (cleaned.busyBuilds > 0) fmt::print("Left {} under way\n", cleaned.busyBuilds);
            return 0;
          }};
}

}  // namespace warpstep::cli
