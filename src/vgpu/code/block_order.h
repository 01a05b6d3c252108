#pragma once

#include "vgpu/code/graph.h"

namespace warpstep::vgpu {

/// Renumbers the blocks so that divergent lanes reconverge when those furthest behind run first:
/// a block comes after all that lead to it, and what follows a loop comes after the whole loop.
/// Each loop gets one Repeat block, where its lanes gather before the next round. Apart from that
/// the order is the text's. Unreachable blocks go. There must be no Repeat blocks yet.
void orderBlocks(Graph& graph);

}  // namespace warpstep::vgpu
