#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/file_stamps.h"
#include "base/files.h"

namespace warpstep::project {

inline constexpr std::string_view kSettingsName = "warpstep.toml";

/// What warpstep.toml holds. Paths have been made absolute.
struct Settings {
  fs::path file;  ///< Empty where there is none.
  std::string target;
  std::vector<std::string> sources;  ///< May hold wildcards; relative to `folder()`.
  std::vector<std::string> include;
  std::vector<std::string> defines;
  std::vector<std::string> libraries;
  std::vector<std::string> nvccFlags;
  std::vector<std::string> args;
  fs::path toolkit;
  std::vector<std::string> cmakeArgs;
  std::string cmakePreset;
  std::vector<std::string> makeArgs;
  std::vector<std::string> buildCommand;

  fs::path folder() const { return file.parent_path(); }
};

/// Throws Error that names the line. `text` may have 256 KiB, nested 32 deep.
Settings parseSettings(std::string_view text, const fs::path& file);

/// From the nearest warpstep.toml in or above `folder`.
Settings loadSettings(const fs::path& folder, FileStamps& inputs);

/// The files that `sources` names. Throws Error for an entry that matches none.
std::vector<fs::path> listedSources(const Settings& settings, FileStamps& inputs);

}  // namespace warpstep::project
