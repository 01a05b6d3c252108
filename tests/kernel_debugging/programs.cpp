#include "programs.h"

#include "base/text.h"
#include "support/cases.h"

namespace warpstep::test {

CompiledProgram::CompiledProgram(const std::string& name, std::vector<std::string> flags) {
  flags.emplace_back("-ptx");
  const fs::path ptx = compileWithNvcc(testFile("kernel_debugging/programs") / name, flags);
  source = resolvePath(ptx.parent_path() / name);
  module = std::make_shared<ptx::Module>(readFile(ptx));
}

debug::SourceLine CompiledProgram::at(const std::string& marker, const std::string& header) const {
  const fs::path file = header.empty() ? source : source.parent_path() / header;
  return {file, lineOf(file, marker)};
}

std::string CompiledProgram::markerOf(const debug::SourceLine& line) const {
  if (line.file.parent_path() == source.parent_path()) {
    const std::string text = readFile(line.file);
    const std::string_view code = splitLines(text).at(line.line - 1);
    if (const size_t comment = code.rfind("// "); comment != std::string_view::npos) {
      return std::string(code.substr(comment + 3));
    }
  }
  return line.file.filename().string() + ":" + std::to_string(line.line);
}

}  // namespace warpstep::test
