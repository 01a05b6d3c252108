#include "vgpu/code/block_order.h"

#include <algorithm>
#include <map>
#include <set>

namespace warpstep::vgpu {
namespace {

using Edges = std::vector<std::vector<BlockId>>;

/// When a depth-first search entered and left each block; 0 for never.
struct Visits {
  std::vector<uint32_t> entered;
  std::vector<uint32_t> left;

  bool isWithin(BlockId block, BlockId ancestor) const {
    return entered[block] >= entered[ancestor] && left[block] <= left[ancestor];
  }
};

Visits search(const Graph& graph) {
  const std::vector<uint32_t> never(graph.blocks.size());
  Visits visits{never, never};
  uint32_t clock = 0;
  visits.entered[0] = ++clock;
  std::vector<std::pair<BlockId, size_t>> stack = {{0, 0}};
  while (!stack.empty()) {
    auto& [block, nextEdge] = stack.back();
    const std::vector<BlockId>& successors = graph.blocks[block].successors;
    if (nextEdge == successors.size()) {
      visits.left[block] = ++clock;
      stack.pop_back();
    } else if (const BlockId next = successors[nextEdge++]; visits.entered[next] == 0) {
      visits.entered[next] = ++clock;
      stack.emplace_back(next, 0);
    }
  }
  return visits;
}

bool repeats(const BasicBlock& block) {
  return block.steps.back().flow == Flow::Repeat;
}

/// Sends all the back edges of each loop through one new block.
void addRepeatBlocks(Graph& graph) {
  const Visits visits = search(graph);
  const size_t count = graph.blocks.size();
  std::map<BlockId, BlockId> repeatOf;
  for (BlockId block = 0; block < count; ++block) {
    if (visits.entered[block] == 0) graph.blocks[block].successors.clear();
    for (BlockId& next : graph.blocks[block].successors) {
      if (!visits.isWithin(block, next)) continue;
      next = repeatOf.try_emplace(next, count + repeatOf.size()).first->second;
    }
  }
  graph.blocks.resize(count + repeatOf.size());
  for (const auto& [header, repeat] : repeatOf) {
    const Origin& origin = graph.blocks[header].steps.front().origin;
    graph.blocks[repeat] = {.steps = {{.flow = Flow::Repeat, .origin = origin}},
                            .successors = {header}};
  }
}

/// Adds an edge from each Repeat block to every block that its loop leaves to.
void addLoopExits(const Graph& graph, Edges& edges) {
  const Visits visits = search(graph);
  const Edges predecessors = predecessorsOf(graph);
  std::vector<BlockId> loopOf(graph.blocks.size());
  for (BlockId repeat = 1; repeat < graph.blocks.size(); ++repeat) {
    if (!repeats(graph.blocks[repeat]) || visits.entered[repeat] == 0) continue;
    const BlockId header = graph.blocks[repeat].successors[0];
    std::vector<BlockId> members = {header, repeat};
    loopOf[header] = loopOf[repeat] = repeat;
    for (size_t next = 1; next < members.size(); ++next) {
      for (const BlockId before : predecessors[members[next]]) {
        if (loopOf[before] == repeat || !visits.isWithin(before, header)) continue;
        loopOf[before] = repeat;
        members.push_back(before);
      }
    }
    for (const BlockId member : members) {
      for (const BlockId next : graph.blocks[member].successors) {
        if (loopOf[next] != repeat) edges[repeat].push_back(next);
      }
    }
  }
}

/// Incomplete if the edges have a cycle.
std::vector<BlockId> sortTopologically(const Graph& graph, const Edges& edges) {
  std::vector<uint32_t> unplaced(edges.size());
  for (const std::vector<BlockId>& targets : edges) {
    for (const BlockId next : targets) ++unplaced[next];
  }
  std::vector<BlockId> order;
  std::set<std::pair<uint32_t, BlockId>> ready = {{0, 0}};
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value().second);
    for (const BlockId next : edges[order.back()]) {
      if (--unplaced[next] == 0) ready.emplace(graph.blocks[next].rank, next);
    }
  }
  return order;
}

}  // namespace

void orderBlocks(Graph& graph) {
  addRepeatBlocks(graph);
  Edges edges;
  for (const BasicBlock& block : graph.blocks) {
    edges.push_back(repeats(block) ? std::vector<BlockId>() : block.successors);
  }
  std::vector<BlockId> order = sortTopologically(graph, edges);
  addLoopExits(graph, edges);
  // Loops with several entries can ask for the impossible. They only reconverge later.
  if (auto better = sortTopologically(graph, edges); better.size() == order.size()) order = better;

  std::vector<BlockId> newId(graph.blocks.size());
  std::vector<BasicBlock> blocks;
  for (const BlockId block : order) {
    newId[block] = blocks.size();
    blocks.push_back(std::move(graph.blocks[block]));
  }
  for (BasicBlock& block : blocks) {
    for (BlockId& next : block.successors) next = newId[next];
  }
  graph.blocks = std::move(blocks);
}

}  // namespace warpstep::vgpu
