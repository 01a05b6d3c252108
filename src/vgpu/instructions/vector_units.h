#pragma once

// Handlers are plain loops over 32 lanes, which the compiler vectorises. Each is compiled once for
// every vector unit by inlining it into a function with that unit's target, so no code that needs
// AVX can be shared by accident with code that must run anywhere.

#include "vgpu/code/op.h"
#include "vgpu/launch/launch.h"

namespace warpstep::vgpu {

/// The CMake option WARPSTEP_ONLY_VECTOR_UNIT builds just one, in a third of the time.
constexpr bool isBuilt([[maybe_unused]] VectorUnit unit) {
#ifdef WARPSTEP_ONLY_VECTOR_UNIT
  return unit == VectorUnit::WARPSTEP_ONLY_VECTOR_UNIT;
#else
  return true;
#endif
}

template <Handler Body>
[[gnu::flatten]] const Op* runPortable(LaneState& lanes, const Op* op) {
  return Body(lanes, op);
}

template <Handler Body>
[[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2,popcnt")]] const Op* runAvx2(LaneState& lanes,
                                                                            const Op* op) {
  return Body(lanes, op);
}

template <Handler Body>
[[gnu::flatten,
  gnu::target("avx2,fma,bmi,bmi2,popcnt,avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]] const Op*
runAvx512(LaneState& lanes, const Op* op) {
  return Body(lanes, op);
}

template <Handler Body>
Handler vectorised(VectorUnit unit) {
  if constexpr (isBuilt(VectorUnit::Avx512)) {
    if (unit == VectorUnit::Avx512) return runAvx512<Body>;
  }
  if constexpr (isBuilt(VectorUnit::Avx2)) {
    if (unit == VectorUnit::Avx2) return runAvx2<Body>;
  }
  if constexpr (isBuilt(VectorUnit::Portable)) return runPortable<Body>;
  return nullptr;
}

/// Where an op's result goes at first. `commitResult` finishes the job.
inline Row& resultRow(LaneState& lanes, const Op* op, unsigned result) {
  return lanes.isWhole ? lanes.frameRow(op->slots[result]) : lanes.scratch[result];
}

inline const Op* commitResults(LaneState& lanes, const Op* op, unsigned count) {
  if (!lanes.isWhole) {
    for (unsigned result = 0; result < count; ++result) {
      copyLanes(lanes.frameRow(op->slots[result]), lanes.scratch[result], lanes.activeWords);
    }
  }
  return op + 1;
}

/// The lanes whose predicate is true, active or not.
inline LaneMask trueLanes(const Row& predicate) {
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) lanes |= predicate[lane] & kLaneBits[lane];
  return lanes;
}

}  // namespace warpstep::vgpu
