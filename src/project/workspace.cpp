#include "project/workspace.h"

#include <cctype>
#include <deque>
#include <set>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "toolchain/probing.h"

namespace warpstep::project {
namespace {

constexpr uintmax_t kLargestSource = uintmax_t{16} << 20;
constexpr size_t kMostEntries = 20000;
constexpr int kDeepestFolder = 5;
constexpr size_t kLevelsUpward = 5;

bool isSharedFolderName(std::string name) {
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (const std::string_view stem : {"common", "include", "shared", "util", "helper", "header"}) {
    if (contains(name, stem)) return true;
  }
  return isOneOf(name,
                 {"inc", "lib", "libs", "src", "support", "kernels", "third_party", "external"});
}

bool isWorkspaceRoot(const fs::path& folder) {
  return !stampOf(folder / ".git").empty() || isFile(folder / "warpstep.toml") ||
         isFolder(folder / ".vscode");
}

/// Where g++ looks by itself, near enough to keep a user's `math.h` from shadowing the system's.
std::vector<fs::path> hostSystemFolders() {
  std::vector<fs::path> folders = {"/usr/include", "/usr/local/include",
                                   "/usr/include/x86_64-linux-gnu"};
  for (const fs::path& machine : listFolder("/usr/lib/gcc")) {
    for (const fs::path& version : listFolder(machine)) folders.push_back(version / "include");
  }
  return folders;
}

}  // namespace

bool isSource(const fs::path& file) {
  return isOneOf(file.extension().native(), {".cu", ".cpp", ".cc", ".cxx", ".c", ".C", ".c++"});
}

bool isHeader(const fs::path& file) {
  return isOneOf(file.extension().native(), {".h", ".cuh", ".hpp", ".hh", ".hxx", ".inl", ".inc",
                                             ".tpp", ".ipp", ".cuinc", ".hcu"});
}

bool isForeignFolder(const fs::path& folder) {
  const std::string name = folder.filename();
  return name.starts_with('.') || isOneOf(name, {"node_modules", "__pycache__", "CMakeFiles"}) ||
         (isFile(folder / "CMakeCache.txt") && !isFile(folder / "CMakeLists.txt")) ||
         isFile(folder / "pyvenv.cfg") || isFolder(folder / "conda-meta") ||
         folder == cacheFolder();
}

bool isCommonGround(const fs::path& folder) {
  return isOneOf(folder.native(), {"/", "/tmp", "/var/tmp", "/home", "/mnt", "/opt", "/usr"}) ||
         folder == resolvePath(toolchain::environmentValue("HOME") + "/.");
}

std::vector<fs::path> foldersUpward(const fs::path& folder) {
  std::vector<fs::path> folders = {folder};
  while (stampOf(folders.back() / ".git").empty() && !isCommonGround(folders.back()) &&
         !isCommonGround(folders.back().parent_path())) {
    folders.push_back(folders.back().parent_path());
  }
  return folders;
}

const SourceOutline& Workspace::outline(const fs::path& file) {
  const auto [known, isNew] = outlines_.try_emplace(file);
  if (!isNew) return known->second;
  inputs_.watch(file);
  std::error_code unreadable;
  try {
    if (fs::file_size(file, unreadable) <= kLargestSource)
      known->second = outlineSource(readFile(file));
  } catch (const Error&) {
    known->second = {};  // The compiler says why, if the file matters.
  }
  return known->second;
}

IncludeClosure Workspace::closure(const fs::path& source,
                                  const std::vector<fs::path>& includeFolders) {
  IncludeClosure closure{.files = {source}};
  std::set<fs::path> seen = {source};
  for (size_t at = 0; at < closure.files.size(); ++at) {
    const fs::path file = closure.files[at];
    const SourceOutline& current = outline(file);
    if (current.hasComputedInclude) closure.isComplete = false;
    for (const Include& include : current.includes) {
      std::vector<fs::path> folders = includeFolders;
      if (include.isQuoted) folders.insert(folders.begin(), file.parent_path());
      const auto provider = std::ranges::find_if(
          folders, [&](const fs::path& folder) { return isFile(folder / include.name); });
      if (provider == folders.end()) {
        appendIfNew(closure.unresolved, include);
        continue;
      }
      const fs::path header = resolvePath(*provider / include.name);
      if (seen.insert(header).second) closure.files.push_back(header);
    }
  }
  return closure;
}

void Workspace::collect(const fs::path& folder, int depth, std::vector<fs::path>& files) {
  std::set<fs::path> known(files.begin(), files.end());
  std::deque<std::pair<fs::path, int>> queue = {{folder, depth}};
  for (size_t entries = 0; !queue.empty() && entries < kMostEntries; queue.pop_front()) {
    const auto [current, levelsLeft] = queue.front();
    if (!isCommonGround(current) || current == folder) inputs_.watch(current);
    for (const fs::path& entry : listFolder(current)) {
      ++entries;
      if ((isSource(entry) || isHeader(entry)) && isFile(entry)) {
        if (!entry.filename().string().starts_with('.') && known.insert(entry).second)
          files.push_back(entry);
      } else if (levelsLeft > 0 && isFolder(entry) && !isForeignFolder(entry)) {
        queue.emplace_back(entry, levelsLeft - 1);
      }
    }
  }
}

std::vector<fs::path> Workspace::filesBelow(const fs::path& folder) {
  std::vector<fs::path> files;
  collect(folder, isCommonGround(folder) ? 0 : kDeepestFolder, files);
  return files;
}

const std::vector<fs::path>& Workspace::filesAround(const fs::path& folder) {
  const auto [known, isNew] = surroundings_.try_emplace(folder);
  std::vector<fs::path>& files = known->second;
  if (!isNew) return files;
  files = filesBelow(folder);

  std::vector<fs::path> above = foldersUpward(folder);
  above.resize(std::min(above.size(), kLevelsUpward));
  const bool reachesHome = stampOf(above.back() / ".git").empty() &&
                           above.back().parent_path() == toolchain::environmentValue("HOME");
  if (reachesHome) above.push_back(above.back().parent_path());
  for (const fs::path& level : above) {
    if (!isCommonGround(level)) collect(level, 0, files);
    for (const fs::path& entry : listFolder(level)) {
      if (isSharedFolderName(entry.filename()) && isFolder(entry) && !isForeignFolder(entry)) {
        collect(entry, kDeepestFolder, files);
      }
    }
  }
  if (above.size() > 1 && !isCommonGround(above[1])) collect(above[1], 2, files);
  for (const fs::path& level : above) {
    if (isWorkspaceRoot(level) && !isCommonGround(level)) collect(level, kDeepestFolder, files);
  }
  return files;
}

std::optional<fs::path> Workspace::folderProviding(const std::string& name, const fs::path& home) {
  if (isFile(home / name)) return home;
  const std::string ending = "/" + name;
  for (const fs::path& file : filesAround(home)) {
    const std::string& path = file.native();
    if (path.ends_with(ending)) return path.substr(0, path.size() - ending.size());
  }
  return std::nullopt;
}

std::vector<fs::path> Workspace::inferIncludeFolders(const fs::path& source, const fs::path& home,
                                                     std::vector<fs::path> includeFolders,
                                                     const std::vector<fs::path>& systemFolders) {
  std::vector<fs::path> system = hostSystemFolders();
  append(system, systemFolders);
  std::vector<fs::path> added;
  const auto addProvider = [&](const Include& include) {
    const auto provides = [&](const fs::path& folder) { return isFile(folder / include.name); };
    if (!fs::path(include.name).has_extension()) return false;
    if (!include.isQuoted && std::ranges::any_of(system, provides)) return false;
    // `"cuda_runtime.h"` is often written in quotes, but a user's `"error.h"` is not glibc's.
    if (std::ranges::any_of(systemFolders, provides)) return false;
    const std::optional<fs::path> folder = folderProviding(include.name, home);
    if (!folder || !appendIfNew(includeFolders, *folder)) return false;
    added.push_back(*folder);
    return true;
  };
  while (std::ranges::any_of(closure(source, includeFolders).unresolved, addProvider)) {
  }
  return added;
}

}  // namespace warpstep::project
