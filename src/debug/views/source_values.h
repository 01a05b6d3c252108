#pragma once

// Values for what an editor shows in the source. Nothing here calls a function or assigns.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debug/inspector.h"

namespace warpstep::debug {

struct InlineValues {
  int line = 0;
  std::string text;  ///< "i = 3, a[i] = 4"
};

/// For the frame's function down to where it stands: each variable at its first mention, and on
/// the last line also the elements that it is about to use.
std::vector<InlineValues> inlineValues(Inspector& inspector, FrameId frame);

struct HoveredValue {
  std::string expression;  ///< With the members before the name and the subscripts after it.
  Variable value;
  std::string array;  ///< An expression for the array viewer; may be empty.
};

/// Nothing unless a name with a value covers the byte at `offset` of `line`.
std::optional<HoveredValue> valueAt(Inspector& inspector, FrameId frame, std::string_view line,
                                    size_t offset);

/// The variables or members whose names could finish `typed`.
std::vector<Variable> completeName(Inspector& inspector, FrameId frame, std::string_view typed);

}  // namespace warpstep::debug
