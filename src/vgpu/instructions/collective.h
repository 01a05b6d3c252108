#pragma once

#include "vgpu/decode/decoder.h"

namespace warpstep::vgpu {

/// Adds a step that waits for the lanes that `reads[0]` names, then runs `collective` among them.
/// Returns its `words` results, of which there may be `LaneState::kMaxResults`.
std::vector<Slot> addCollective(GraphBuilder& builder, Collective collective,
                                std::vector<Slot> reads, unsigned words, uint16_t detail = 0);

/// `bar.warp.sync`
void decodeWarpBarrier(Decoder& d);

}  // namespace warpstep::vgpu
