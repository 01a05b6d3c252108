#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/files.h"

namespace warpstep {

/// `file` is absolute.
std::string toFileUri(const fs::path& file);

/// Nothing for a URI that names no local file, such as an editor's unsaved buffer.
std::optional<fs::path> fromFileUri(std::string_view uri);

}  // namespace warpstep
