#pragma once

#include <string_view>

#include "base/process.h"

namespace warpstep::dap {

inline constexpr size_t kMaxEnvFileBytes = size_t{1} << 20;

/// Reads lines of `NAME=value`, `export NAME=value` and `unset NAME`, with `#` comments. A value
/// in quotes may span lines; between double quotes `\n`, `\t`, `\"` and `\\` are escapes. Nothing
/// is expanded. Throws Error that names `file` and the line.
Environment parseEnvFile(std::string_view text, const fs::path& file);

Environment readEnvFile(const fs::path& file);

}  // namespace warpstep::dap
