#pragma once

#include <cstdint>
#include <string>

namespace warpstep {

inline constexpr unsigned kWarpSize = 32;

/// The size of a grid or block, or a position in one.
struct Dim3 {
  uint32_t x = 0;
  uint32_t y = 0;
  uint32_t z = 0;

  bool operator==(const Dim3&) const = default;

  uint64_t count() const { return uint64_t{x} * y * z; }
  bool contains(Dim3 position) const { return position.x < x && position.y < y && position.z < z; }

  /// CUDA's order within this size: x runs fastest.
  uint64_t indexOf(Dim3 position) const {
    return (uint64_t{position.z} * y + position.y) * x + position.x;
  }
  Dim3 positionAt(uint64_t index) const {
    return {static_cast<uint32_t>(index % x), static_cast<uint32_t>(index / x % y),
            static_cast<uint32_t>(index / x / y)};
  }
};

/// One thread of a launch.
struct GpuThread {
  Dim3 block;
  Dim3 thread;

  bool operator==(const GpuThread&) const = default;
};

/// "(3,2,0)"
std::string toString(Dim3 value);

/// "block (3,2,0) thread (5,7,0)"
std::string toString(const GpuThread& value);

}  // namespace warpstep
