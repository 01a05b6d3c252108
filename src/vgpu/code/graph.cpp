#include "vgpu/code/graph.h"

namespace warpstep::vgpu {

Slot ConstantPool::slotOf(uint32_t word) {
  const auto [entry, isNew] = slots_.try_emplace(word, Bank::Constant, rows_.size());
  if (isNew) rows_.emplace_back().fill(word);
  return entry->second;
}

std::vector<std::vector<BlockId>> predecessorsOf(const Graph& graph) {
  std::vector<std::vector<BlockId>> predecessors(graph.blocks.size());
  for (BlockId block = 0; block < graph.blocks.size(); ++block) {
    for (const BlockId next : graph.blocks[block].successors) predecessors[next].push_back(block);
  }
  return predecessors;
}

}  // namespace warpstep::vgpu
