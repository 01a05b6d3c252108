#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/file_stamps.h"
#include "base/files.h"
#include "project/source_outline.h"

namespace warpstep::project {

bool isSource(const fs::path& file);
bool isHeader(const fs::path& file);

/// A folder that holds none of the user's sources: hidden, a build's, or a package manager's.
bool isForeignFolder(const fs::path& folder);

/// A folder of unrelated things, such as the home folder or /tmp.
bool isCommonGround(const fs::path& folder);

/// `folder` and those above it, up to the root of its repository. Common ground is left out
/// unless `folder` is that.
std::vector<fs::path> foldersUpward(const fs::path& folder);

/// A source file with all that it includes of the user's files.
struct IncludeClosure {
  std::vector<fs::path> files;      ///< The source comes first.
  std::vector<Include> unresolved;  ///< System headers, and missing ones.
  bool isComplete = true;           ///< False if a macro names an include.
};

/// Reads the user's sources, each once, and notes in `inputs` all that it looked at.
class Workspace {
 public:
  explicit Workspace(FileStamps& inputs) : inputs_(inputs) {}

  /// Empty for a file that cannot be read, or is over 16 MiB.
  const SourceOutline& outline(const fs::path& file);

  IncludeClosure closure(const fs::path& source, const std::vector<fs::path>& includeFolders);

  /// Sources and headers in and below `folder`, the shallowest first. It looks 5 levels down and
  /// at 20,000 entries.
  std::vector<fs::path> filesBelow(const fs::path& folder);

  /// Sources and headers that a program in `folder` may share, the nearest first: its own, those
  /// of folders such as `Common` beside it or above it, and then the rest of its repository.
  const std::vector<fs::path>& filesAround(const fs::path& folder);

  /// The folders to add to `includeFolders` so that `source` finds the headers that are neither
  /// beside their includer nor in `systemFolders`. The search starts from `home`.
  std::vector<fs::path> inferIncludeFolders(const fs::path& source, const fs::path& home,
                                            std::vector<fs::path> includeFolders,
                                            const std::vector<fs::path>& systemFolders);

 private:
  void collect(const fs::path& folder, int depth, std::vector<fs::path>& files);
  std::optional<fs::path> folderProviding(const std::string& name, const fs::path& home);

  FileStamps& inputs_;
  std::map<fs::path, SourceOutline> outlines_;
  std::map<fs::path, std::vector<fs::path>> surroundings_;
};

}  // namespace warpstep::project
