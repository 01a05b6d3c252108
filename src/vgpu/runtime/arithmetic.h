#pragma once

// For sizes that come from the program, and may be anything.

#include <cstdint>

namespace warpstep::vgpu::runtime {

inline constexpr uint64_t kPageSize = 4096;

/// The largest value where the product does not fit, so that any limit refuses it.
constexpr uint64_t cappedProduct(uint64_t left, uint64_t right) {
  uint64_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? UINT64_MAX : product;
}

constexpr uint64_t cappedSum(uint64_t left, uint64_t right) {
  return left > UINT64_MAX - right ? UINT64_MAX : left + right;
}

constexpr uint64_t roundUp(uint64_t value, uint64_t multiple) {
  return cappedSum(value, multiple - 1) / multiple * multiple;
}

}  // namespace warpstep::vgpu::runtime
