#pragma once

// The handlers that the decoder itself needs.

#include "vgpu/code/code.h"

namespace warpstep::vgpu {

/// For the flows whose steps name no handler: Copy, Jump, Branch and Repeat.
Handler handlerOf(Flow flow, VectorUnit vectors);

/// A branch has its distance if true in `Op::offset`, and the other in a slot that it does not use.
inline void setDistanceIfFalse(Op& branch, uint32_t distance) {
  branch.slots[1] = Slot(Bank::Frame, distance);
}

const Op* doNothing(LaneState& lanes, const Op* op);
/// With `Step::message`.
const Op* raiseUnsupported(LaneState& lanes, const Op* op);
const Op* returnFromCall(LaneState& lanes, const Op* op);
/// Writes where the frame's local memory starts.
const Op* readLocalBase(LaneState& lanes, const Op* op);
/// Writes two words.
const Op* readClock(LaneState& lanes, const Op* op);

}  // namespace warpstep::vgpu
