#include "vgpu/optimise/optimise.h"

#include <algorithm>
#include <ranges>

#include "vgpu/code/block_order.h"

namespace warpstep::vgpu {
namespace {

/// Bounds the search, as an empty endless loop is a cycle of jumps.
constexpr unsigned kMaxJumpsSkipped = 64;

bool onlyJumps(const BasicBlock& block) {
  return block.steps.size() == 1 && block.steps[0].flow == Flow::Jump;
}

bool hasNoEffect(const Step& step) {
  return step.flow == Flow::Copy || step.flow == Flow::Compute || step.flow == Flow::Query;
}

}  // namespace

void simplifyJumps(Graph& graph) {
  for (BasicBlock& block : graph.blocks) {
    // Ordering the blocks finds the loops afresh.
    if (block.steps.back().flow == Flow::Repeat) block.steps.back().flow = Flow::Jump;
  }
  for (size_t index = graph.blocks.size(); index-- > 0;) {
    BasicBlock& block = graph.blocks[index];
    for (BlockId& next : block.successors) {
      for (unsigned hops = 0; hops < kMaxJumpsSkipped && onlyJumps(graph.blocks[next]); ++hops) {
        next = graph.blocks[next].successors[0];
      }
    }
    if (block.successors.size() == 2 && block.successors[0] == block.successors[1]) {
      block.successors.pop_back();
      block.steps.back().flow = Flow::Jump;
      block.steps.back().reads.clear();
    }
  }
}

void removeDeadSteps(Graph& graph) {
  std::vector<uint32_t> readCounts(graph.frameRows);
  const auto count = [&](const Step& step, int change) {
    for (const Slot slot : step.reads) {
      if (slot.isInFrame()) readCounts[slot.row()] += change;
    }
  };
  for (const BasicBlock& block : graph.blocks) {
    for (const Step& step : block.steps) count(step, 1);
  }
  const auto isRead = [&](Slot slot) { return readCounts[slot.row()] != 0; };
  for (BasicBlock& block : std::views::reverse(graph.blocks)) {
    const auto kept =
        std::remove_if(block.steps.rbegin(), block.steps.rend(), [&](const Step& step) {
          const bool isDead = hasNoEffect(step) && std::ranges::none_of(step.writes, isRead);
          if (isDead) count(step, -1);
          return isDead;
        });
    block.steps.erase(block.steps.begin(), kept.base());
    for (Step& step : block.steps) {
      if (step.ifUnused != nullptr && std::ranges::none_of(step.writes, isRead))
        step.run = step.ifUnused;
    }
  }
}

void optimise(Graph& graph, VectorUnit vectors) {
  // A branch that folds in the first round leaves rows with just one writer for the second.
  for (int round = 0; round < 2; ++round) {
    simplifyValues(graph, vectors);
    removeDeadSteps(graph);
    simplifyJumps(graph);
    orderBlocks(graph);
  }
  removeDeadSteps(graph);
  coalesceCopies(graph);
  simplifyJumps(graph);
  orderBlocks(graph);
  packRows(graph);
}

}  // namespace warpstep::vgpu
