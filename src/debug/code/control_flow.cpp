#include "debug/code/control_flow.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace warpstep::debug {
namespace {

constexpr uint32_t kNone = UINT32_MAX;

std::vector<bool> jumpTargets(const ptx::Body& body) {
  std::vector<bool> isTarget(body.instructions.size() + 1);
  for (const ptx::Instruction& instruction : body.instructions) {
    for (const ptx::Operand& operand : instruction.operands) {
      if (operand.kind == ptx::Operand::Kind::Label) isTarget[operand.index] = true;
    }
  }
  for (const auto& [name, targets] : body.branchTargets) {
    for (const uint32_t target : targets) isTarget[target] = true;
  }
  return isTarget;
}

/// The value of a guard that was just set to a constant, as for `for (;;)` and `while (0)`.
std::optional<bool> constantGuard(const ptx::Body& body, uint32_t at,
                                  const std::vector<bool>& isJumpedTo) {
  const std::optional<ptx::Operand>& guard = body.instructions[at].guard;
  if (!guard) return true;
  uint32_t predicate = guard->index;
  bool isNegated = guard->negated;
  while (at-- > 0) {
    const ptx::Instruction& before = body.instructions[at];
    const bool negates = isOpcode(before, "not");
    if ((!negates && !isOpcode(before, "mov")) || before.guard || before.operands.size() != 2)
      break;
    const ptx::Operand& source = before.operands[1];
    if (isJumpedTo[at + 1]) break;
    if (before.operands[0].index != predicate) continue;
    if (source.kind == ptx::Operand::Kind::Integer) return (source.value != 0) != isNegated;
    if (!negates) break;
    predicate = source.index;
    isNegated = !isNegated;
  }
  return std::nullopt;
}

std::vector<uint32_t> successorsOf(const ptx::Body& body, uint32_t at,
                                   const std::vector<bool>& isJumpedTo) {
  const ptx::Instruction& instruction = body.instructions[at];
  const bool jumps = isOpcode(instruction, "bra") || isOpcode(instruction, "brx");
  const bool leaves = isOpcode(instruction, "ret") || isOpcode(instruction, "exit");
  std::vector<uint32_t> next;
  const std::optional<bool> runs = constantGuard(body, at, isJumpedTo);
  if (jumps && runs != false && !instruction.operands.empty()) {
    const ptx::Operand& target = instruction.operands.back();
    if (const auto table = body.branchTargets.find(target.name);
        table != body.branchTargets.end()) {
      next = table->second;
    } else if (target.kind == ptx::Operand::Kind::Label) {
      next.push_back(target.index);
    }
  }
  if (runs != true || (!jumps && !leaves)) next.push_back(at + 1);
  std::erase_if(next, [&](uint32_t one) { return one >= body.instructions.size(); });
  return next;
}

}  // namespace

bool isOpcode(const ptx::Instruction& instruction, std::string_view name) {
  return instruction.opcode.substr(0, instruction.opcode.find('.')) == name;
}

ControlFlow::ControlFlow(const ptx::Body& body) : predecessors_(body.instructions.size()) {
  if (body.instructions.empty()) return;
  const std::vector<bool> isJumpedTo = jumpTargets(body);
  for (uint32_t at = 0; at < body.instructions.size(); ++at) {
    successors_.push_back(successorsOf(body, at, isJumpedTo));
  }
  const std::vector<uint32_t> order = reversePostorder();
  for (const uint32_t from : order) {
    for (const uint32_t to : successors_[from]) predecessors_[to].push_back(from);
  }
  findDominators(order);
  numberDominatorTree(order);
  for (const uint32_t from : order) {
    for (const uint32_t to : successors_[from]) {
      if (isBackEdge(from, to)) loops_.emplace_back(std::minmax(from, to));
    }
  }
}

bool ControlFlow::dominates(uint32_t earlier, uint32_t later) const {
  return treeNumber_[later] - treeNumber_[earlier] < subtreeSize_[earlier];
}

bool ControlFlow::isInLoop(uint32_t instruction) const {
  return std::ranges::any_of(loops_, [&](const std::pair<uint32_t, uint32_t>& loop) {
    return loop.first <= instruction && instruction <= loop.second;
  });
}

std::vector<uint32_t> ControlFlow::reversePostorder() const {
  std::vector<uint32_t> order;
  std::vector<bool> seen(successors_.size());
  std::vector<std::pair<uint32_t, size_t>> path = {{0, 0}};
  seen[0] = true;
  while (!path.empty()) {
    auto& [at, taken] = path.back();
    if (taken == successors_[at].size()) {
      order.push_back(at);
      path.pop_back();
    } else if (const uint32_t next = successors_[at][taken++]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
  std::ranges::reverse(order);
  return order;
}

/// The iteration of Cooper, Harvey and Kennedy.
void ControlFlow::findDominators(const std::vector<uint32_t>& order) {
  std::vector<uint32_t> rank(successors_.size());
  for (uint32_t index = 0; index < order.size(); ++index) rank[order[index]] = index;
  dominator_.assign(successors_.size(), kNone);
  dominator_[0] = 0;
  const auto meet = [&](uint32_t a, uint32_t b) {
    while (a != b) {
      uint32_t& deeper = rank[a] > rank[b] ? a : b;
      deeper = dominator_[deeper];
    }
    return a;
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (const uint32_t at : std::span(order).subspan(1)) {
      uint32_t found = kNone;
      for (const uint32_t from : predecessors_[at]) {
        if (dominator_[from] != kNone) found = found == kNone ? from : meet(found, from);
      }
      changed |= std::exchange(dominator_[at], found) != found;
    }
  }
}

void ControlFlow::numberDominatorTree(const std::vector<uint32_t>& order) {
  subtreeSize_.assign(successors_.size(), 0);
  treeNumber_.assign(successors_.size(), kNone);
  for (size_t index = order.size(); index-- > 0;) {
    const uint32_t at = order[index];
    ++subtreeSize_[at];
    if (at != 0) subtreeSize_[dominator_[at]] += subtreeSize_[at];
  }
  std::vector<uint32_t> nextFree(successors_.size());
  for (const uint32_t at : order) {
    treeNumber_[at] = nextFree[dominator_[at]];
    nextFree[dominator_[at]] += subtreeSize_[at];
    nextFree[at] = treeNumber_[at] + 1;
  }
}

}  // namespace warpstep::debug
