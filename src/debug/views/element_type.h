#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warpstep::debug {

/// How the bytes of one array element make a number.
struct ElementType {
  enum class Kind { Signed, Unsigned, Float, BrainFloat };

  Kind kind = Kind::Float;
  size_t size = 4;

  bool operator==(const ElementType&) const = default;

  /// NumPy's names: "float32", "uint8", and "bfloat16". Throws a usage error that lists them.
  static ElementType named(std::string_view name);
  std::string name() const;

  double number(const char* bytes) const;
  /// Exact for integers, and the shortest that identifies a float; "nan", "inf" or "-inf".
  std::string text(const char* bytes) const;
};

/// A C type that is one number, or a vector of them such as `float4`.
struct NumericType {
  ElementType element;
  size_t components = 1;
};

/// Ignores qualifiers, stars and brackets. Nothing for a typedef or struct that is not CUDA's.
std::optional<NumericType> numericTypeOf(std::string_view cType);

}  // namespace warpstep::debug
