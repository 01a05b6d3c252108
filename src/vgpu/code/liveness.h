#pragma once

#include <vector>

#include "vgpu/code/graph.h"

namespace warpstep::vgpu {

/// For each block, the frame's rows that a thread may read before it writes them again.
struct Liveness {
  std::vector<std::vector<uint32_t>> atStart;
  std::vector<std::vector<uint32_t>> atEnd;
};

Liveness findLiveRows(const Graph& graph);

}  // namespace warpstep::vgpu
