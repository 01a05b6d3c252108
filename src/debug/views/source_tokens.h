#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace warpstep::debug {

struct SourceToken {
  std::string_view text;  ///< A part of the scanned text.
  int line = 1;

  bool isName() const;
};

/// Cuts C++ into names, numbers, literals and punctuation, without comments and preprocessor lines.
/// It takes any bytes, in one pass, and knows no grammar: enough to place hints in an editor.
std::vector<SourceToken> scanSource(std::string_view text);

/// The token that closes the `(` or `[` at `open`, or `tokens.size()`.
size_t closingBracket(std::span<const SourceToken> tokens, size_t open);

}  // namespace warpstep::debug
