#pragma once

#include <optional>
#include <vector>

#include "base/files.h"
#include "toolchain/flag_rewriting.h"

namespace warpstep::wrapper {

/// One of the user's files or folders, and its copy in the cache.
struct MirroredPath {
  fs::path original;
  fs::path copy;
};

/// What warpstep tells the wrapper, through a file in the build's folder.
struct Orders {
  toolchain::FlagPolicy policy;
  std::vector<MirroredPath> mirrored;
  /// The build system is only trying the compiler out, so nothing is recorded or held back.
  bool isConfiguring = false;
  /// Outside configuration, compilers are not run: they are recorded, and leave empty files.
  bool onlySurveys = false;

  void write(const fs::path& buildFolder) const;
  /// Throws Error if there are none.
  static Orders read(const fs::path& buildFolder);

  /// Where `original` lies in the mirror, if it does.
  std::optional<fs::path> copyOf(const fs::path& original) const;
  /// `path` itself unless it lies in the mirror.
  fs::path originalOf(const fs::path& path) const;
};

/// A line of the build's output that starts so is the wrapper's report of progress.
inline constexpr std::string_view kProgressPrefix = "[warpstep] ";

}  // namespace warpstep::wrapper
