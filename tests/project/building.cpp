#include "building.h"

#include "base/process.h"
#include "base/text.h"
#include "ptx/elf_file.h"
#include "ptx/executable.h"
#include "ptx/module.h"

namespace warpstep::project {

std::string Built::output() const {
  const Captured ran = capture({.arguments = {executable}, .folder = "/"});
  return ran.output + ran.errors;
}

Built built(const fs::path& target, bool release) {
  Built result;
  const auto note = [&](std::string_view line) {
    result.steps.push_back(contains(line, "/") ? std::string(line.substr(0, line.find(' ') + 1))
                                                     .append(line.substr(line.rfind('/') + 1))
                                               : std::string(line));
  };
  static_cast<BuildResult&>(result) =
      build({.target = target, .release = release, .onProgress = note});
  return result;
}

std::string buildErrorOf(const fs::path& target) {
  return errorOf([&] { built(target); });
}

void expectDebuggable(const fs::path& executable, const fs::path& source) {
  const ptx::ExecutableInfo info = ptx::inspectExecutable(executable);
  EXPECT_TRUE(info.hostDebugInfo && info.deviceDebugInfo && !info.stripped);
  std::vector<std::string> files;
  for (std::string& text : ptx::readPtx(executable)) {
    const ptx::Module module(std::move(text));
    for (const auto& [number, name] : module.files())
      files.push_back(fs::path(name).lexically_normal());
  }
  EXPECT_THAT(files, testing::Contains(source.string()));
  const ptx::ElfFile elf(executable);
  const auto names = [&](const std::string& folder) {
    return contains(elf.section(".debug_line_str"), folder) ||
           contains(elf.section(".debug_line"), folder);
  };
  // The second is nvcc 13.2's spelling.
  const std::string folder = source.parent_path();
  EXPECT_TRUE(names(folder) || names(replaceAll(folder, "ë", "303253")));
}

std::string printing(const std::string& expression, const std::string& before) {
  return before + "\nextern \"C\" int printf(const char*, ...);\nint main() { printf(\"%d\", " +
         expression + "); }\n";
}

}  // namespace warpstep::project
