#include "vgpu/runtime/graph.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "vgpu/runtime/cuda_error.h"

namespace warpstep::vgpu::runtime {

Node& Graph::at(uint64_t node) {
  const auto found = nodes.find(node);
  require(found != nodes.end(), "the node is not part of the graph");
  return found->second;
}

std::vector<const Node*> Graph::inOrder() const {
  std::unordered_map<uint64_t, size_t> waitsFor;
  std::unordered_map<uint64_t, NodeHandles> dependents;
  std::set<uint64_t> ready;
  for (const auto& [handle, node] : nodes) {
    waitsFor[handle] = node.after.size();
    if (node.after.empty()) ready.insert(handle);
    for (const uint64_t before : node.after) dependents[before].push_back(handle);
  }
  std::vector<const Node*> order;
  while (!ready.empty()) {
    const uint64_t handle = ready.extract(ready.begin()).value();
    order.push_back(&nodes.at(handle));
    for (const uint64_t dependent : dependents[handle]) {
      if (--waitsFor[dependent] == 0) ready.insert(dependent);
    }
  }
  require(order.size() == nodes.size(), "the graph's dependencies form a cycle");
  return order;
}

NodeHandles Graph::dependentsOf(uint64_t node) const {
  NodeHandles dependents;
  for (const auto& [handle, other] : nodes) {
    if (std::ranges::count(other.after, node) != 0) dependents.push_back(handle);
  }
  return dependents;
}

Node nodeFor(Task task) {
  NodeType type = NodeType::Kernel;
  if (std::holds_alternative<Marker>(task)) type = NodeType::Empty;
  if (std::holds_alternative<CopyTask>(task)) type = NodeType::Copy;
  if (std::holds_alternative<FillTask>(task)) type = NodeType::Fill;
  if (std::holds_alternative<HostTask>(task)) type = NodeType::Host;
  return {.type = type, .task = std::move(task)};
}

}  // namespace warpstep::vgpu::runtime
