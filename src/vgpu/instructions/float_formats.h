#pragma once

// What the floating instructions share: rounding, the narrow formats, and the modifiers that work
// on operands and results.

#include <cmath>

#include "vgpu/decode/decoder.h"

namespace warpstep::vgpu {

enum class Rounding : uint8_t { Nearest, Zero, Down, Up, NearestAway };

/// The GPU's only NaN of single precision.
inline constexpr uint32_t kFloatNan = 0x7fffffff;
inline constexpr uint32_t kFloatSign = 0x80000000;

inline float canonical(float value) {
  return std::isnan(value) ? std::bit_cast<float>(kFloatNan) : value;
}

inline double canonical(double value) {
  return value;
}

inline uint32_t flushSubnormal(uint32_t bits) {
  return (bits & 0x7f800000) == 0 ? bits & kFloatSign : bits;
}

/// Rounds `value + remainder` so that a second rounding, to at most 22 bits, is as good as one.
inline float roundToOdd(double value, double remainder) {
  const auto nearest = static_cast<float>(value);
  const double error = (value - nearest) + remainder;
  const auto bits = std::bit_cast<uint32_t>(nearest);
  const bool moves = (error < 0 || error > 0) && bits % 2 == 0;
  const uint32_t step = (error < 0) == (bits >= kFloatSign) ? 1 : -1;
  return std::bit_cast<float>(moves ? bits + step : bits);
}

/// An IEEE format that is narrower than float. Its bits are the lowest of a word.
template <uint32_t ExponentBits, uint32_t FractionBits>
struct NarrowFloat {
  static constexpr uint32_t kSign = 1U << (ExponentBits + FractionBits);
  static constexpr int32_t kBias = (1 << (ExponentBits - 1)) - 1;
  /// E4M3 has no infinity; its largest exponent holds numbers too.
  static constexpr uint32_t kInfinity =
      ExponentBits == 4 ? kSign - 1 : kSign - (1U << FractionBits);

  static float widen(uint32_t bits) {
    const uint32_t magnitude = bits & (kSign - 1);
    const uint32_t shifted = magnitude << (23 - FractionBits);
    uint32_t wide = shifted;
    if constexpr (ExponentBits < 8) {
      const float subnormal = static_cast<float>(static_cast<int32_t>(magnitude)) /
                              static_cast<float>(1 << (kBias - 1 + FractionBits));
      wide = magnitude >> FractionBits == 0 ? std::bit_cast<uint32_t>(subnormal)
                                            : shifted + ((127 - kBias) << 23);
      wide = magnitude >= kInfinity ? shifted | 0x7f800000 : wide;
    }
    return std::bit_cast<float>(wide | ((bits & kSign) != 0 ? kFloatSign : 0));
  }

  /// `mode` is a Rounding.
  static uint32_t narrow(uint32_t bits, uint32_t mode) {
    const auto magnitude = static_cast<int32_t>(bits & ~kFloatSign);
    const int32_t stored = magnitude >> 23;
    const int32_t significand = (magnitude & 0x7fffff) | (stored != 0 ? 1 << 23 : 0);
    const int32_t exponent = (stored != 0 ? stored : 1) - 127 + kBias;
    const int32_t wanted =
        23 - static_cast<int32_t>(FractionBits) + (exponent < 1 ? 1 - exponent : 0);
    const int32_t shift = wanted < 30 ? wanted : 30;
    const int32_t unit = 1 << shift;

    const uint32_t outward = static_cast<uint32_t>(Rounding::Up) - (bits >> 31);
    const bool isNearest = mode % static_cast<uint32_t>(Rounding::NearestAway) == 0;
    const int32_t tie = mode == 0 ? significand >> shift & 1 : 1;
    const int32_t bias = isNearest ? unit / 2 - 1 + tie : mode == outward ? unit - 1 : 0;
    const int32_t rounded =
        ((exponent > 1 ? exponent - 1 : 0) << FractionBits) + ((significand + bias) >> shift);
    const int32_t limit = kInfinity - (bias == 0 && stored != 0xff ? 1 : 0);
    const uint32_t result = (rounded < limit ? rounded : limit) | (bits >> 31) * kSign;
    return magnitude > 0x7f800000 ? kSign - 1 : result;
  }
};

using Half = NarrowFloat<5, 10>;
using BFloat = NarrowFloat<8, 7>;

/// Nearest if the instruction names none.
Rounding takeRounding(Decoder& d);

/// Makes the step that was added last round that way. Returns `result` for convenience.
/// `flushesTinyResults` gives 0 even for a result that would round up to the least normal number.
Value rounded(GraphBuilder& builder, Rounding rounding, const Value& result,
              bool flushesTinyResults = false);

/// Of a packed type, the type of one half; any other is its own.
Type elementType(Type type);
unsigned elementCount(Type type);

/// The value of a 16-bit or 8-bit format as a float; wider ones stay as they are.
Value widenFloat(GraphBuilder& builder, const Value& value, Type type);
/// From float to any narrower format.
Slot narrowFloat(GraphBuilder& builder, Slot value, Type type, Rounding rounding);
/// What `.ftz` does. Doubles stay as they are.
Value flushSubnormals(GraphBuilder& builder, const Value& value, Type type);
/// What `.sat` does to a float or double: to [0, 1], with NaN as 0.
Value saturateFloat(GraphBuilder& builder, const Value& value);
/// What `.relu` does to a float.
Value rectifyFloat(GraphBuilder& builder, const Value& value);

/// One element of an operand as a float or double.
Value readFloat(const Decoder& d, size_t operand, Type type, unsigned element, bool flushes);

}  // namespace warpstep::vgpu
