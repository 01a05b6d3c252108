#pragma once

// What the evaluators of whole warps work on.

#include <array>
#include <optional>

#include "base/coordinates.h"
#include "debug/expression/scalar.h"
#include "vgpu/code/op.h"

namespace warpstep::debug::expression {

/// A value in each lane of a warp.
struct alignas(64) LaneScalars : std::array<Scalar, kWarpSize> {};

struct alignas(64) WordRow : std::array<uint32_t, kWarpSize> {};

using vgpu::kLaneBits;

inline bool hasAvx2() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

/// The words of a variable in each lane.
struct LaneWords {
  const uint32_t* low = nullptr;
  const uint32_t* high = nullptr;  ///< Only for eight bytes.
};

/// The threads of a warp at one place in the code. Any method but `lane` may decline; each lane is
/// then asked by itself.
class WarpMachine {
 public:
  virtual ~WarpMachine() = default;

  /// Of `size` bytes from `offset` on in a variable that registers hold. They stay where they are.
  virtual LaneWords words(size_t handle, uint64_t offset, size_t size) = 0;
  /// The same of a variable that all lanes have in common.
  virtual std::optional<uint64_t> commonBits(size_t handle, uint64_t offset, size_t size) = 0;
  /// Of such a variable in memory; else 0.
  virtual uint64_t commonAddress(size_t handle) = 0;
  /// Replaces the addresses in `lanes` by the `size` bytes there.
  virtual bool gather(uint32_t lanes, size_t size, LaneScalars& addresses) = 0;
  /// Reads a word at each of the offsets from `base`, of which `last` is the greatest.
  virtual bool gatherWords(uint64_t base, const WordRow& offsets, uint32_t last,
                           uint32_t* words) = 0;
  /// Valid until the next call.
  virtual const Machine& lane(unsigned lane) = 0;
};

}  // namespace warpstep::debug::expression
