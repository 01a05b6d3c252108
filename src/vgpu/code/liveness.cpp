#include "vgpu/code/liveness.h"

namespace warpstep::vgpu {
namespace {

/// For each row, the blocks that write it, and those that read it before they do.
struct RowUses {
  std::vector<std::vector<BlockId>> writers;
  std::vector<std::vector<BlockId>> readers;
};

RowUses findUses(const Graph& graph) {
  const std::vector<std::vector<BlockId>> none(graph.frameRows);
  RowUses uses{none, none};
  for (BlockId block = 0; block < graph.blocks.size(); ++block) {
    const auto has = [&](const std::vector<BlockId>& blocks) {
      return !blocks.empty() && blocks.back() == block;
    };
    for (const Step& step : graph.blocks[block].steps) {
      for (const Slot slot : step.reads) {
        if (slot.isInFrame() && !has(uses.writers[slot.row()]) && !has(uses.readers[slot.row()])) {
          uses.readers[slot.row()].push_back(block);
        }
      }
      for (const Slot slot : step.writes) {
        if (!has(uses.writers[slot.row()])) uses.writers[slot.row()].push_back(block);
      }
    }
  }
  return uses;
}

/// Rows are added in ascending order. False if `row` is there already.
bool addRow(std::vector<uint32_t>& rows, uint32_t row) {
  if (!rows.empty() && rows.back() == row) return false;
  rows.push_back(row);
  return true;
}

}  // namespace

// Walks back from each read, so the cost is that of the answer: most rows never leave their block.
Liveness findLiveRows(const Graph& graph) {
  const std::vector<std::vector<uint32_t>> none(graph.blocks.size());
  Liveness live{none, none};
  const auto predecessors = predecessorsOf(graph);
  RowUses uses = findUses(graph);
  std::vector<uint32_t> lastWritten(graph.blocks.size(), UINT32_MAX);
  for (uint32_t row = 0; row < graph.frameRows; ++row) {
    for (const BlockId block : uses.writers[row]) lastWritten[block] = row;
    std::vector<BlockId>& pending = uses.readers[row];
    while (!pending.empty()) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (!addRow(live.atStart[block], row)) continue;
      for (const BlockId before : predecessors[block]) {
        if (addRow(live.atEnd[before], row) && lastWritten[before] != row)
          pending.push_back(before);
      }
    }
  }
  return live;
}

}  // namespace warpstep::vgpu
