#include "support/cases.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace warpstep::test {
namespace {

constexpr std::chrono::minutes kCommandLimit{9};

using Tree = std::map<fs::path, std::string>;

fs::path buildFolder() {
  return ownExecutable().parent_path().parent_path();
}

/// A file, or the files below a folder, by their path from its parent.
Tree readTree(const fs::path& root) {
  if (!fs::is_directory(root)) return {{root.filename(), readFile(root)}};
  Tree tree;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (!entry.is_regular_file()) continue;
    tree[entry.path().lexically_relative(root.parent_path())] = readFile(entry.path());
  }
  return tree;
}

/// Writes `tree` once below `parent`, safely against tests that run at the same time.
fs::path stage(const Tree& tree, const fs::path& parent) {
  std::string content;
  for (const auto& [name, text] : tree) content += name.string() + '\0' + text + '\0';
  fs::path folder = parent / hashText(content);
  if (fs::exists(folder)) return folder;
  const fs::path partial = folder.string() + "." + std::to_string(::getpid());
  for (const auto& [name, text] : tree) writeFile(partial / name, text);
  std::error_code lostTheRace;
  fs::rename(partial, folder, lostTheRace);
  if (lostTheRace) fs::remove_all(partial);
  return folder;
}

std::string withCrlf(std::string_view text) {
  std::string converted;
  for (const std::string_view line : splitLines(text)) converted += std::string(line) + "\r\n";
  return converted;
}

fs::path nvccProgram() {
  if (std::optional<fs::path> found = findProgram("nvcc")) return *found;
  throw Error("the tests need nvcc on PATH", "Run them with ./dev test.");
}

}  // namespace

fs::path testFile(const fs::path& relative) {
  return buildFolder().parent_path() / "tests" / relative;
}

fs::path warpstepProgram() {
  return buildFolder() / "bin" / "warpstep";
}

fs::path testCacheFolder() {
  return cacheFolder().string() + "-tests";
}

int lineOf(const fs::path& file, std::string_view marker) {
  const std::string text = readFile(file);
  const std::string comment = "// " + std::string(marker);
  const std::vector<std::string_view> lines = splitLines(text);
  const auto isMarked = [&](std::string_view line) { return line.ends_with(comment); };
  if (std::ranges::count_if(lines, isMarked) != 1) {
    throw Error(file.string() + " needs exactly one line that ends in " + comment);
  }
  return static_cast<int>(std::ranges::find_if(lines, isMarked) - lines.begin()) + 1;
}

std::string testDevice() {
  const char* device = std::getenv("WARPSTEP_TEST_DEVICE");
  return device != nullptr ? device : "virtual";
}

fs::path stagedCopy(const fs::path& relative, bool crlf) {
  Tree tree = readTree(testFile(relative));
  for (auto& [name, text] : tree) {
    const bool isSource = contains(".cu.cuh.cpp.h", name.extension().string());
    if (crlf && name.has_extension() && isSource) text = withCrlf(text);
  }
  return stage(tree, testCacheFolder() / "Ada's work") / relative.filename();
}

Command warpstepCommand(const std::vector<std::string>& arguments) {
  Command command{.arguments = {warpstepProgram()},
                  .environment = {{"WARPSTEP_CACHE_DIR", testCacheFolder() / "builds"}}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

Captured runWarpstep(const std::vector<std::string>& arguments, const std::string& input) {
  return capture(warpstepCommand(arguments), {.limit = kCommandLimit, .input = input});
}

fs::path compileWithNvcc(const fs::path& source, const std::vector<std::string>& flags) {
  const fs::path nvcc = nvccProgram();
  Tree tree = readTree(source);
  for (const fs::directory_entry& sibling : fs::directory_iterator(source.parent_path())) {
    const fs::path extension = sibling.path().extension();
    if (extension == ".cuh" || extension == ".h") tree.merge(readTree(sibling.path()));
  }
  const fs::path folder = stage(tree, testCacheFolder() / "nvcc");
  fs::path result = folder / hashText(resolvePath(nvcc).string() + " " + join(flags, " "));
  if (fs::exists(result)) return result;

  const fs::path partial = result.string() + "-" + std::to_string(::getpid());
  Command command{.arguments = {nvcc, folder / source.filename(), "-o", partial}};
  command.arguments.insert(command.arguments.end(), flags.begin(), flags.end());
  const Captured compiled = capture(command, {.limit = kCommandLimit, .mergeErrors = true});
  if (!compiled.termination.succeeded()) throw Error("nvcc failed:\n" + compiled.output);
  fs::rename(partial, result);
  return result;
}

}  // namespace warpstep::test
