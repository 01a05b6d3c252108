#pragma once

#include <string_view>

#include "debug/expression/tree_builder.h"

namespace warpstep::debug::expression {

inline constexpr size_t kMaxExpressionLength = 2000;
inline constexpr int kMaxExpressionNesting = 100;

/// Fills `tree`. `machine`, which may be null, is asked only for the counts after `@`, as types
/// depend on them. Throws Error that says what is wrong.
void parse(std::string_view text, Names& names, const Machine* machine, Tree& tree);

}  // namespace warpstep::debug::expression
