#include "project/cmake/cmake_cache.h"

#include "base/lists.h"
#include "base/process.h"
#include "base/text.h"

namespace warpstep::project {
namespace {

bool isUsersChoice(const CacheEntry& entry, const fs::path& buildFolder) {
  const std::string& name = entry.name;
  if (isOneOf(entry.type, {"INTERNAL", "STATIC"}) || entry.value.ends_with("NOTFOUND"))
    return false;
  if (contains(entry.value, buildFolder.native()) && !isFile(buildFolder / "CMakeLists.txt"))
    return false;
  // A path that has gone since; CMake had better look again.
  if (entry.type.ends_with("PATH") && entry.value.starts_with('/') && !contains(entry.value, ";") &&
      stampOf(entry.value).empty()) {
    return false;
  }
  // Such as mpicxx, which brings headers and libraries.
  if (isOneOf(name, {"CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER", "CMAKE_CUDA_HOST_COMPILER"}))
    return findProgram(entry.value).has_value();
  if (name.starts_with("CMAKE_")) {
    return !entry.value.empty() &&
           (contains(name, "_FLAGS") || name.ends_with("_STANDARD") ||
            isOneOf(name, {"CMAKE_CUDA_ARCHITECTURES", "CMAKE_PREFIX_PATH", "CMAKE_MODULE_PATH",
                           "CMAKE_INCLUDE_PATH", "CMAKE_LIBRARY_PATH", "CMAKE_TOOLCHAIN_FILE",
                           "CMAKE_CUDA_SEPARABLE_COMPILATION", "CMAKE_CUDA_RUNTIME_LIBRARY",
                           "CMAKE_POSITION_INDEPENDENT_CODE"}));
  }
  // What FindCUDA and FindCUDAToolkit found belongs to the toolkit of that time.
  return !name.starts_with("CUDA") || !(entry.type.ends_with("PATH") || name == "CUDA_VERSION");
}

std::vector<fs::path> likelyBuildFolders(const fs::path& project) {
  std::vector<fs::path> folders = {project};
  for (const fs::path& parent :
       {project, project / "build", project / "out", project / "out/build"}) {
    append(folders, listFolder(parent));
  }
  for (const fs::path& sibling : listFolder(project.parent_path())) {
    if (contains(sibling.filename().native(), "build")) folders.push_back(sibling);
  }
  std::erase_if(folders, [](const fs::path& folder) { return !isFolder(folder); });
  return folders;
}

}  // namespace

std::vector<CacheEntry> parseCmakeCache(std::string_view text) {
  std::vector<CacheEntry> entries;
  for (const std::string_view line : splitLines(text)) {
    const size_t equals = line.find('=');
    const size_t colon = line.rfind(':', equals);
    if (line.starts_with('#') || line.starts_with("//") || equals == std::string_view::npos ||
        colon == std::string_view::npos || colon == 0) {
      continue;
    }
    std::string_view value = line.substr(equals + 1);
    // CMake quotes a value that ends in white space.
    if (value.size() >= 2 && value.front() == '\'' && value.back() == '\'')
      value = value.substr(1, value.size() - 2);
    entries.push_back({replaceAll(line.substr(0, colon), "\"", ""),
                       std::string(line.substr(colon + 1, equals - colon - 1)),
                       std::string(value)});
  }
  return entries;
}

fs::path projectOfBuildFolder(const fs::path& folder) {
  if (!isFile(folder / "CMakeCache.txt")) return {};
  for (const CacheEntry& entry : parseCmakeCache(readFile(folder / "CMakeCache.txt"))) {
    if (entry.name == "CMAKE_HOME_DIRECTORY") return resolvePath(entry.value);
  }
  return {};
}

std::vector<CacheEntry> inheritedOptions(const fs::path& project, FileStamps& inputs) {
  fs::path newest;
  for (const fs::path& folder : likelyBuildFolders(project)) {
    const fs::path cache = folder / "CMakeCache.txt";
    if (!inputs.watch(cache) || projectOfBuildFolder(folder) != project) continue;
    if (newest.empty() || fs::last_write_time(cache) > fs::last_write_time(newest)) newest = cache;
  }
  if (newest.empty()) return {};
  std::vector<CacheEntry> entries = parseCmakeCache(readFile(newest));
  std::erase_if(entries, [&](const CacheEntry& entry) {
    return !isUsersChoice(entry, newest.parent_path());
  });
  return entries;
}

}  // namespace warpstep::project
