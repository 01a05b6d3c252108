#include "project/wrapped/mirror.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/lists.h"
#include "base/text.h"
#include "project/build_files.h"
#include "project/wrapped/absent_tools.h"
#include "ptx/elf_file.h"

namespace warpstep::project {
namespace {

// Data beyond these limits is linked, not copied.
constexpr uintmax_t kLargestDataFile = uintmax_t{8} << 20;
constexpr uintmax_t kMostDataBytes = uintmax_t{128} << 20;
constexpr size_t kMostDataFilesInFolder = 1000;

constexpr size_t kMostFiles = 200000;

bool isCode(const fs::path& file) {
  return isSource(file) || isHeader(file);
}

/// What a compiler made: either the user's own build, or a library that came ready.
bool isBinary(const fs::path& file) {
  return isOneOf(file.extension().native(),
                 {".o", ".obj", ".a", ".so", ".ptx", ".cubin", ".fatbin", ".gch"}) ||
         contains(file.filename().native(), ".so.");
}

bool isCudaProgram(const fs::path& file) {
  try {
    return !isBinary(file) && ptx::isElfFile(file) &&
           !ptx::ElfFile(file).section(".nv_fatbin").empty();
  } catch (const Error&) {
    return false;
  }
}

/// The traces of the user's own builds and tools, which would mislead ours.
bool isLeftOut(const fs::path& path) {
  const std::string name = path.filename();
  if (!isFolder(path)) {
    return !isFile(path) || path.extension() == ".d" ||
           isOneOf(name, {"CMakeCache.txt", ".git", "core"});
  }
  return isOneOf(name, {".git", ".hg", ".svn", ".vs", ".vscode", ".idea", ".cache", "CMakeFiles",
                        "__pycache__"}) ||
         (isFile(path / "CMakeCache.txt") && !isFile(path / "CMakeLists.txt")) ||
         path == resolvePath(cacheFolder());
}

std::string referencesIn(const fs::path& file) {
  if (!isBuildFile(file) && !isCode(file)) return {};
  const std::string text = readFile(file);
  std::string references;
  for (const std::string_view line : splitLines(text)) {
    const bool isDirective = trim(line).starts_with('#');
    if (isCode(file) && !isBuildFile(file) ? isDirective && contains(line, "include")
                                           : !isDirective) {
      references.append(line) += '\n';
    }
  }
  return references;
}

/// The highest folder that the text of a file in `folder` can reach.
fs::path reachOf(std::string_view text, fs::path folder) {
  const bool computesParent = contains(text, "$(dir ") || contains(text, "dirname") ||
                              contains(text, " DIRECTORY)") || contains(text, "PARENT_PATH");
  if (computesParent && !mentions(text, "..")) return folder.parent_path();
  for (std::string steps = ".."; mentions(text, steps) && folder.has_relative_path();
       steps += "/..") {
    folder = folder.parent_path();
  }
  return folder;
}

std::string withLineDirective(std::string_view text, const fs::path& original) {
  text = withoutByteOrderMark(text);
  const std::string name = replaceAll(
      replaceAll(replaceAll(original.native(), "\\", "\\\\"), "\"", "\\\""), "\n", "\\n");
  return "#line 1 \"" + name + "\"\n" + std::string(text);
}

void setModificationTime(const fs::path& file, timespec time) {
  const timespec times[] = {time, time};
  ::utimensat(AT_FDCWD, file.c_str(), times, 0);
}

}  // namespace

Mirror::Mirror(Job& job, fs::path project, const fs::path& workFolder, wrapper::Orders& orders)
    : job_(job),
      project_(std::move(project)),
      tree_(workFolder / "tree"),
      indexFile_(workFolder / "index"),
      orders_(orders) {}

fs::path Mirror::copyOf(const fs::path& original) const {
  fs::path copy = tree_;
  fs::path walked;
  for (const fs::path& part : original) {
    walked /= part;
    if (part != "/") copy /= isInside(project_, walked) ? fs::path(plainName(part.native())) : part;
  }
  return copy;
}

SourceMap Mirror::sourceMap() const {
  SourceMap map;
  map.reserve(orders_.mirrored.size());
  for (const wrapper::MirroredPath& path : orders_.mirrored)
    map.push_back({path.copy, path.original});
  return map;
}

/// `trail` holds the folders that are being walked, to stop at a link that leads back into one.
void Mirror::survey(const fs::path& path, std::vector<fs::path>& trail) {
  if (job_.request.cancel.stop_requested()) throw interruptedError();
  if (current_.size() > kMostFiles) {
    throw Error(project_.string() + " has over 200,000 files, too many to copy for a build",
                "Move the data out of the project, or list its sources in warpstep.toml.");
  }
  if ((path != project_ && isLeftOut(path)) || ::access(path.c_str(), R_OK) != 0) return;
  job_.inputs.watch(path);
  Entry entry{.stamp = stampOf(path)};
  if (isFile(path)) {
    const auto known = previous_.find(path);
    entry.references = known != previous_.end() && known->second.stamp == entry.stamp
                           ? known->second.references
                           : referencesIn(path);
    if (!isCode(path) && !isBuildFile(path) && !isBinary(path)) {
      if (isCudaProgram(path)) return;
      const uintmax_t size = fs::file_size(path);
      // The build may have to replace a program, which it cannot do through a link.
      entry.isLinked =
          (size > kLargestDataFile || dataBytes_ + size > kMostDataBytes) && !ptx::isElfFile(path);
      if (!entry.isLinked) dataBytes_ += size;
    }
    current_[path] = entry;
    return;
  }

  const fs::path resolved = resolvePath(path);
  if (std::ranges::any_of(trail, [&](const fs::path& above) { return isInside(above, resolved); }))
    return;
  const std::vector<fs::path> entries = listFolder(path);
  const bool isData = entries.size() > kMostDataFilesInFolder &&
                      std::ranges::none_of(entries, isCode) &&
                      std::ranges::none_of(entries, isBinary);
  if (path != project_ &&
      (isData || (isForeignFolder(path) && !path.filename().native().starts_with('.')) ||
       isFile(path / "pyvenv.cfg") || path.filename() == ".pixi")) {
    current_[path] = {.stamp = "folder", .isLinked = true};
    return;
  }
  folders_.push_back(path);
  trail.push_back(resolved);
  for (const fs::path& each : entries) survey(each, trail);
  trail.pop_back();
}

/// A path may be put together from variables, so whatever is named anywhere is taken, in every
/// folder that the project's `..`s can reach.
void Mirror::surveyAbove() {
  for (size_t taken = 0; taken != orders_.mirrored.size();) {
    taken = orders_.mirrored.size();
    fs::path top = project_;
    std::string references;
    for (const auto& [file, entry] : current_) {
      references += entry.references;
      const bool isIncludedFromAbove = isBuildFile(file) && !isInside(file, project_);
      for (const fs::path& start :
           {file.parent_path(), isIncludedFromAbove ? project_ : file.parent_path()}) {
        const fs::path reach = reachOf(entry.references, start);
        if (isInside(top, reach)) top = reach;
      }
    }
    for (fs::path level = project_; level != top && level.parent_path().has_relative_path();) {
      level = level.parent_path();
      if (!isCommonGround(level)) job_.inputs.watch(level);
      for (const fs::path& entry : listFolder(level)) {
        const bool isOwnBuildFile =
            isOneOf(entry.filename().native(), {"Makefile", "CMakeLists.txt"});
        const bool isWanted = mentions(references, entry.filename().native()) ||
                              (!isCommonGround(level) && !isOwnBuildFile && isCode(entry));
        if (!isWanted || isInside(project_, entry) || orders_.copyOf(entry)) continue;
        std::vector<fs::path> trail = {project_};
        orders_.mirrored.push_back({entry, copyOf(entry)});
        survey(entry, trail);
      }
    }
  }
}

void Mirror::noteAbsentTools(const fs::path& file, std::string_view text) {
  for (const auto& [name, substitute] : absentToolsIn(text, orders_)) {
    job_.note(fmt::format("{} names {}, which is not installed, so warpstep uses {}",
                          file.filename().string(), name, substitute.string()));
  }
}

void Mirror::update(const fs::path& original, const Entry& entry, bool isNew) {
  const fs::path copy = copyOf(original);
  fs::create_directories(copy.parent_path());
  if (entry.isLinked || fs::is_symlink(copy) || isFolder(copy)) fs::remove_all(copy);
  if (entry.isLinked) return fs::create_symlink(original, copy);

  std::string content = readFile(original);
  if (isBuildFile(original)) {
    // Those further down often belong to other programs.
    if (original.parent_path() == project_) noteAbsentTools(original, content);
    content = adaptBuildFile(content, orders_);
  } else if (isCode(original) && original.extension() != ".inc") {
    content = withLineDirective(content, original);
  }
  if (isFile(copy) && readFile(copy) == content) return;
  writeFile(copy, content);
  struct stat status{};
  ::stat(original.c_str(), &status);
  ::chmod(copy.c_str(), (status.st_mode & 0777) | S_IWUSR);
  if (isBinary(original) || content.starts_with("\177ELF")) {
    // Older than any source, so that make uses it only if it has no rule for it.
    setModificationTime(copy, {.tv_sec = 1});
  } else if (isNew && status.st_mtime <= ::time(nullptr)) {
    // Generated files that are checked in stay newer than what they come from. A later change
    // gets the present time, since an edit may put an older version back.
    setModificationTime(copy, status.st_mtim);
  }
}

Mirror::Changes Mirror::synchronise(const std::set<fs::path>& products) {
  for (const Record& row : readRecords(indexFile_)) previous_[row.at(0)] = {row.at(1), row.at(2)};
  orders_.mirrored = {{project_, root()}};
  std::vector<fs::path> trail;
  survey(project_, trail);
  surveyAbove();

  Changes changes;
  const auto isProduct = [&](const fs::path& file) {
    return products.contains(resolvePath(copyOf(file)));
  };
  for (const auto& [file, entry] : previous_) {
    if (current_.contains(file) || isProduct(file)) continue;
    std::error_code alreadyGone;
    fs::remove(copyOf(file), alreadyGone);
    changes.listOfSources |= isCode(file);
    changes.buildFiles |= isBuildFile(file);
  }
  for (const fs::path& folder : folders_) {
    if (fs::is_symlink(copyOf(folder)) || isFile(copyOf(folder))) fs::remove(copyOf(folder));
    fs::create_directories(copyOf(folder));
  }
  std::vector<Record> index;
  for (const auto& [file, entry] : current_) {
    index.push_back({file, entry.stamp, entry.references});
    const auto known = previous_.find(file);
    const std::string before = stampOf(copyOf(file));
    if (known != previous_.end() && known->second.stamp == entry.stamp && !before.empty()) continue;
    if (!before.empty() && isProduct(file)) continue;
    update(file, entry, previous_.empty());
    changes.listOfSources |= isCode(file) && known == previous_.end();
    changes.buildFiles |= isBuildFile(file) && stampOf(copyOf(file)) != before;
  }
  // For a path that leaves a renamed folder and comes back into it by name.
  for (fs::path folder = project_; folder.has_relative_path(); folder = folder.parent_path()) {
    std::error_code nameIsTaken;
    fs::create_directory_symlink(copyOf(folder).filename(),
                                 copyOf(folder.parent_path()) / folder.filename(), nameIsTaken);
  }
  writeRecords(indexFile_, index);
  return changes;
}

}  // namespace warpstep::project
