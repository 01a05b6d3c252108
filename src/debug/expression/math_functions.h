#pragma once

#include <span>
#include <string_view>

namespace warpstep::debug::expression {

/// A function without effects that expressions may call. Each also has a `float` form, whose name
/// ends in `f`.
struct MathFunction {
  std::string_view name;
  int arity = 1;
  bool isTest = false;  ///< It gives a bool.
  double (*compute)(double, double) = nullptr;
};

std::span<const MathFunction> mathFunctions();

}  // namespace warpstep::debug::expression
