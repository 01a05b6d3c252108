#include "debug/expression/scalar.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "debug/expression/types.h"

namespace warpstep::debug::expression {
namespace {

using Kind = Type::Kind;

/// A 16-bit floating-point format.
struct SmallFloat {
  int fractionBits;

  int maxExponent() const { return (1 << (15 - fractionBits)) - 1; }
  int bias() const { return maxExponent() / 2; }

  double decode(uint64_t bits) const {
    const int exponent = static_cast<int>(bits >> fractionBits) & maxExponent();
    const int fraction = static_cast<int>(bits) & ((1 << fractionBits) - 1);
    const int significand = exponent == 0 ? fraction : fraction + (1 << fractionBits);
    double magnitude = std::ldexp(significand, std::max(exponent, 1) - bias() - fractionBits);
    if (exponent == maxExponent()) magnitude = fraction == 0 ? HUGE_VAL : std::nan("");
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
  }

  uint64_t encode(double value) const {
    if (std::isnan(value)) return 0x7fff;
    const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
    const uint64_t infinity = static_cast<uint64_t>(maxExponent()) << fractionBits;
    if (std::isinf(value)) return sign | infinity;
    const int exponent = std::max(value == 0 ? INT32_MIN : std::ilogb(value), 1 - bias());
    const auto significand = static_cast<uint64_t>(
        std::nearbyint(std::ldexp(std::fabs(value), fractionBits - exponent)));
    // The significand's leading bit, and any carry from rounding, add to the exponent.
    const uint64_t below = static_cast<uint64_t>(exponent + bias() - 1) << fractionBits;
    return sign | std::min(below + significand, infinity);
  }
};

constexpr SmallFloat kHalf{10};
constexpr SmallFloat kBFloat16{7};

Scalar saturate(double value, const Type& to) {
  if (std::isnan(value)) return 0;
  const int valueBits = static_cast<int>(std::max<uint64_t>(to.size, 4) * 8) - to.isSigned;
  const double limit = std::ldexp(1, valueBits);
  const uint64_t largest = std::numeric_limits<uint64_t>::max() >> (64 - valueBits);
  if (value >= limit) return largest;
  if (!to.isSigned) return value <= 0 ? 0 : static_cast<uint64_t>(value);
  return value <= -limit ? ~largest : static_cast<int64_t>(value);
}

template <typename Real>
Real toReal(Scalar value, const Type& from) {
  if (isFloating(from)) return static_cast<Real>(toDouble(value));
  return from.isSigned ? static_cast<Real>(static_cast<int64_t>(value)) : static_cast<Real>(value);
}

}  // namespace

Scalar decode(const Type& type, uint64_t bits) {
  const Type& plain = type.plain();
  switch (plain.kind) {
    case Kind::Float:
      return plain.size == 8 ? bits : fromDouble(std::bit_cast<float>(static_cast<uint32_t>(bits)));
    case Kind::Half:
      return fromDouble(kHalf.decode(bits));
    case Kind::BFloat16:
      return fromDouble(kBFloat16.decode(bits));
    default:
      return extend(bits, plain.size * 8, plain.isSigned);
  }
}

uint64_t encode(const Type& type, Scalar value) {
  const Type& plain = type.plain();
  switch (plain.kind) {
    case Kind::Float:
      return plain.size == 8 ? value : std::bit_cast<uint32_t>(static_cast<float>(toDouble(value)));
    case Kind::Half:
      return kHalf.encode(toDouble(value));
    case Kind::BFloat16:
      return kBFloat16.encode(toDouble(value));
    default:
      return value;
  }
}

Scalar convert(Scalar value, const Type& from, const Type& to) {
  const Type& source = from.plain();
  const Type& target = to.plain();
  if (target.kind == Kind::Bool) return isFloating(source) ? toDouble(value) != 0 : value != 0;
  if (!isFloating(target)) {
    return decode(target, isFloating(source) ? saturate(toDouble(value), target) : value);
  }
  if (target.size == 4) return fromDouble(toReal<float>(value, source));
  return decode(target, encode(target, fromDouble(toReal<double>(value, source))));
}

}  // namespace warpstep::debug::expression
