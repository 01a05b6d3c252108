#pragma once

#include <string_view>
#include <vector>

#include "debug/expression/scalar.h"

namespace warpstep::debug::expression {

struct Token {
  enum class Kind { Name, Literal, Punctuation, End };

  Kind kind = Kind::End;
  std::string_view text;
  const Type* type = nullptr;  ///< Of a literal.
  Scalar value = 0;
};

/// The last token is End. Throws Error at a malformed literal or a stray character.
std::vector<Token> tokenize(std::string_view text);

}  // namespace warpstep::debug::expression
