#include "toolchain/probing.h"

#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/hash.h"
#include "base/lists.h"
#include "base/text.h"

namespace warpstep::toolchain {
namespace {

constexpr std::chrono::seconds kAnswerLimit{60};

/// The entries of `parent` whose names start with `prefix`, the highest version first.
std::vector<fs::path> newestFirst(const fs::path& parent, std::string_view prefix) {
  std::vector<fs::path> entries = listFolder(parent);
  std::erase_if(entries, [&](const fs::path& entry) {
    return !entry.filename().string().starts_with(prefix);
  });
  std::ranges::sort(entries, [](const fs::path& left, const fs::path& right) {
    return ::strverscmp(left.c_str(), right.c_str()) > 0;
  });
  return entries;
}

std::vector<fs::path> installationRoots() {
  std::vector<fs::path> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"}) {
    if (const std::string root = environmentValue(variable); !root.empty()) {
      roots.emplace_back(root);
    }
  }
  roots.emplace_back("/usr/local/cuda");
  append(roots, newestFirst("/usr/local", "cuda-"));
  append(roots, newestFirst("/opt", "cuda"));
  // NVIDIA's wheels for pip.
  for (const std::string& prefix :
       {environmentValue("VIRTUAL_ENV"), environmentValue("CONDA_PREFIX"),
        environmentValue("HOME") + "/.local"}) {
    if (prefix.empty()) continue;
    for (const fs::path& python : newestFirst(prefix + "/lib", "python3")) {
      append(roots, newestFirst(python / "site-packages/nvidia", "cu1"));
    }
  }
  for (const fs::path& tool : newestFirst(toolsFolder(), "")) {
    if (!isFile(unfinishedMark(tool))) roots.push_back(tool);
  }
  return roots;
}

}  // namespace

std::string environmentValue(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path toolsFolder() {
  return dataFolder() / "tools";
}

fs::path unfinishedMark(const fs::path& environment) {
  return environment.string() + ".installing";
}

Record compilerEnvironment() {
  Record values;
  for (const char* variable :
       {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CUDAHOSTCXX", "CUDACXX",
        "CUDAFLAGS", "CUDAARCHS", "CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH",
        "CPLUS_INCLUDE_PATH"}) {
    values.push_back(environmentValue(variable));
  }
  return values;
}

Record remember(std::string_view kind, const Record& key, const std::function<Record()>& find) {
  const fs::path file =
      cacheFolder() / "probes" / (std::string(kind) + "-" + hashText(encodeRecords({key})));
  const std::vector<Record> kept = readRecords(file);
  if (kept.size() == 2 && kept[0] == key) return kept[1];
  Record answer = find();
  try {
    if (!answer.empty()) writeRecords(file, {key, answer});
  } catch (const Error&) {
    return answer;  // A cache that cannot be written only costs time.
  }
  return answer;
}

Captured ask(const std::vector<std::string>& arguments) {
  try {
    return capture({.arguments = arguments, .environment = {{"LC_ALL", "C"}}},
                   {.limit = kAnswerLimit, .mergeErrors = true});
  } catch (const Error& error) {
    return {.termination = {.exitCode = 127}, .output = error.what()};
  }
}

std::vector<fs::path> findInstalled(const std::string& name) {
  std::vector<fs::path> folders;
  const std::string path = environmentValue("PATH");
  for (const std::string_view folder : split(path, ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  for (const fs::path& root : installationRoots()) folders.push_back(root / "bin");
  folders.emplace_back("/usr/bin");

  std::vector<fs::path> programs;
  std::vector<fs::path> seen;
  for (const fs::path& folder : folders) {
    const std::optional<fs::path> program = findProgram(folder / name);
    if (program && appendIfNew(seen, resolvePath(*program))) programs.push_back(*program);
  }
  return programs;
}

}  // namespace warpstep::toolchain
