#pragma once

#include <string_view>

#include "base/process.h"

namespace warpstep::doctor {

/// From 0, as the Language Server Protocol counts.
struct TextPosition {
  int line = 0;
  int character = 0;
};

/// Opens `file` in the language server, as an editor would. Throws Error, in the server's own
/// words where it has any, unless it finds no fault and offers `wanted` at `position`.
void requireCompletion(const Command& server, const fs::path& file, TextPosition position,
                       std::string_view wanted);

}  // namespace warpstep::doctor
