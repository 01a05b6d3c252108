#include "project/garbled_paths.h"

#include <fmt/core.h>

#include <set>

namespace warpstep::project {
namespace {

std::string garbled(const std::string& path) {
  std::string text;
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    text += byte < 0x80 ? std::string(1, letter) : fmt::format("{:o}", byte);
  }
  return text;
}

}  // namespace

SourceMap mappingsOfGarbledPaths(const std::vector<fs::path>& files) {
  std::set<fs::path, std::greater<>> affected;
  for (const fs::path& file : files) {
    fs::path start;
    for (const fs::path& part : file) {
      start /= part;
      if (garbled(part) != part.native()) affected.insert(start);
    }
  }
  SourceMap mappings;
  mappings.reserve(affected.size());
  for (const fs::path& path : affected) mappings.push_back({garbled(path), path});
  return mappings;
}

SourceMap mappingsOfGarbledPathsOf(const Command& command) {
  std::vector<fs::path> files = {resolvePath(command.folder.empty() ? "." : command.folder)};
  for (const std::string& word : command.arguments) {
    if (const fs::path file = files.front() / word; isFile(file))
      files.push_back(resolvePath(file));
  }
  return mappingsOfGarbledPaths(files);
}

}  // namespace warpstep::project
