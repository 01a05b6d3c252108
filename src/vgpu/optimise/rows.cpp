// Decides which values share a row. A lane writes only its own column, so what holds for one
// thread holds for a divergent warp too.

#include <algorithm>
#include <numeric>
#include <queue>
#include <ranges>

#include "vgpu/code/liveness.h"
#include "vgpu/optimise/optimise.h"

namespace warpstep::vgpu {
namespace {

/// Callers know where a function's results and parameters are, so those rows stay.
uint32_t fixedRowsOf(const Graph& graph) {
  return graph.resultRows + graph.parameterRows;
}

bool copiesWithinFrame(const Step& step) {
  return step.flow == Flow::Copy && step.reads[0].isInFrame();
}

void renumberRows(Graph& graph, const std::vector<uint32_t>& newRows) {
  for (BasicBlock& block : graph.blocks) {
    for (Step& step : block.steps) {
      for (std::vector<Slot>* slots : {&step.reads, &step.writes}) {
        for (Slot& slot : *slots) {
          if (slot.isInFrame()) slot = {Bank::Frame, newRows[slot.row()]};
        }
      }
    }
    std::erase_if(block.steps, [](const Step& step) {
      return step.flow == Flow::Copy && step.reads == step.writes;
    });
  }
}

using RowLists = std::vector<std::vector<uint32_t>>;

/// For each candidate, the candidates that hold another value while it holds one.
RowLists findOverlaps(const Graph& graph, const std::vector<bool>& isCandidate) {
  const Liveness liveness = findLiveRows(graph);
  RowLists overlaps(graph.frameRows);
  std::vector<uint32_t> live;
  const auto makeLive = [&](uint32_t row) {
    if (isCandidate[row] && std::ranges::find(live, row) == live.end()) live.push_back(row);
  };
  for (BlockId block = 0; block < graph.blocks.size(); ++block) {
    live.clear();
    std::ranges::copy_if(liveness.atEnd[block], std::back_inserter(live),
                         [&](uint32_t row) { return isCandidate[row]; });
    for (const Step& step : std::views::reverse(graph.blocks[block].steps)) {
      for (const Slot written : step.writes) makeLive(written.row());
      for (const Slot written : step.writes) {
        if (std::erase(live, written.row()) == 0) continue;
        for (const uint32_t other : live) {
          if (copiesWithinFrame(step) && step.reads[0].row() == other) continue;
          overlaps[written.row()].push_back(other);
          overlaps[other].push_back(written.row());
        }
      }
      for (const Slot read : step.reads) {
        if (read.isInFrame()) makeLive(read.row());
      }
    }
  }
  return overlaps;
}

/// From the first moment at which a row is in use to the last.
struct Life {
  uint32_t begin = UINT32_MAX;
  uint32_t end = 0;
  uint32_t row = 0;
};

std::vector<Life> findLives(const Graph& graph) {
  const Liveness liveness = findLiveRows(graph);
  std::vector<Life> lives(graph.frameRows);
  uint32_t now = 0;
  const auto use = [&](uint32_t row) { lives[row] = {std::min(lives[row].begin, now), now, row}; };
  for (BlockId block = 0; block < graph.blocks.size(); ++block) {
    ++now;
    std::ranges::for_each(liveness.atStart[block], use);
    for (const Step& step : graph.blocks[block].steps) {
      // Handlers take their reads before they write, so a result may replace an operand.
      for (const std::vector<Slot>* slots : {&step.reads, &step.writes}) {
        ++now;
        for (const Slot slot : *slots) {
          if (slot.isInFrame()) use(slot.row());
        }
      }
    }
    std::ranges::for_each(liveness.atEnd[block], use);
  }
  std::erase_if(lives,
                [&](const Life& life) { return life.end == 0 || life.row < fixedRowsOf(graph); });
  return lives;
}

}  // namespace

void coalesceCopies(Graph& graph) {
  std::vector<std::pair<uint32_t, uint32_t>> copies;
  std::vector<bool> isCandidate(graph.frameRows);
  for (const BasicBlock& block : graph.blocks) {
    for (const Step& step : block.steps) {
      if (!copiesWithinFrame(step)) continue;
      const auto [to, from] = std::pair(step.writes[0].row(), step.reads[0].row());
      if (std::min(to, from) < fixedRowsOf(graph)) continue;
      copies.emplace_back(to, from);
      isCandidate[to] = isCandidate[from] = true;
    }
  }
  RowLists overlaps = findOverlaps(graph, isCandidate);
  std::vector<uint32_t> leaders(graph.frameRows);
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leaderOf = [&](uint32_t row) {
    while (leaders[row] != row) row = leaders[row] = leaders[leaders[row]];
    return row;
  };
  // Later copies first: those that end a loop matter more than those that enter it.
  for (const auto& [to, from] : std::views::reverse(copies)) {
    uint32_t kept = leaderOf(to);
    uint32_t merged = leaderOf(from);
    if (overlaps[kept].size() < overlaps[merged].size()) std::swap(kept, merged);
    if (kept == merged || std::ranges::count(overlaps[merged], kept, leaderOf) > 0) continue;
    leaders[merged] = kept;
    overlaps[kept].insert(overlaps[kept].end(), overlaps[merged].begin(), overlaps[merged].end());
  }
  for (uint32_t row = 0; row < graph.frameRows; ++row) leaders[row] = leaderOf(row);
  renumberRows(graph, leaders);
}

void packRows(Graph& graph) {
  std::vector<Life> lives = findLives(graph);
  std::ranges::sort(lives, {}, &Life::begin);
  std::vector<uint32_t> newRows(graph.frameRows);
  std::iota(newRows.begin(), newRows.end(), 0);
  uint32_t rowCount = fixedRowsOf(graph);
  using Taken = std::pair<uint32_t, uint32_t>;  // Until when, and which row.
  std::priority_queue<Taken, std::vector<Taken>, std::greater<>> taken;
  std::vector<uint32_t> freeRows;
  for (const Life& life : lives) {
    for (; !taken.empty() && taken.top().first < life.begin; taken.pop()) {
      freeRows.push_back(taken.top().second);
    }
    if (freeRows.empty()) freeRows.push_back(rowCount++);
    newRows[life.row] = freeRows.back();
    freeRows.pop_back();
    taken.emplace(life.end, newRows[life.row]);
  }
  renumberRows(graph, newRows);
  graph.frameRows = rowCount;
}

}  // namespace warpstep::vgpu
