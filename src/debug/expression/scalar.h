#pragma once

#include <bit>
#include <cstdint>

#include "debug/expression/context.h"

namespace warpstep::debug::expression {

/// A number or pointer while it is computed with: an integer extended to 64 bits by its sign, or
/// the bits of a `double` that a narrower floating type can hold exactly.
using Scalar = uint64_t;

inline double toDouble(Scalar value) {
  return std::bit_cast<double>(value);
}

inline Scalar fromDouble(double value) {
  return std::bit_cast<Scalar>(value);
}

/// The low `width` bits, extended.
inline Scalar extend(uint64_t bits, unsigned width, bool isSigned) {
  const unsigned unused = (64 - width) % 64;
  if (isSigned) return static_cast<int64_t>(bits << unused) >> unused;
  return bits << unused >> unused;
}

/// From and to the bits that memory holds.
Scalar decode(const Type& type, uint64_t bits);
uint64_t encode(const Type& type, Scalar value);

/// As a C cast. A float that an integer cannot hold saturates, as on the GPU.
Scalar convert(Scalar value, const Type& from, const Type& to);

}  // namespace warpstep::debug::expression
