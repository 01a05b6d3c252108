#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "ptx/body.h"

namespace warpstep::debug {

/// Whether the opcode is `name`, with any modifiers.
bool isOpcode(const ptx::Instruction& instruction, std::string_view name);

/// Which instruction of a function can follow which.
class ControlFlow {
 public:
  explicit ControlFlow(const ptx::Body& body);

  /// Those that a thread can reach; so none for an instruction that it cannot.
  std::span<const uint32_t> predecessors(uint32_t instruction) const {
    return predecessors_[instruction];
  }
  std::span<const uint32_t> successors(uint32_t instruction) const {
    return successors_[instruction];
  }

  /// Whether every way to `later` passes `earlier`.
  bool dominates(uint32_t earlier, uint32_t later) const;
  /// Whether this step starts a loop's next turn.
  bool isBackEdge(uint32_t from, uint32_t to) const { return dominates(to, from); }
  bool isInLoop(uint32_t instruction) const;

 private:
  std::vector<uint32_t> reversePostorder() const;
  void findDominators(const std::vector<uint32_t>& order);
  void numberDominatorTree(const std::vector<uint32_t>& order);

  std::vector<std::vector<uint32_t>> successors_;
  std::vector<std::vector<uint32_t>> predecessors_;
  std::vector<uint32_t> dominator_;
  /// Numbered so that what an instruction dominates is the next `subtreeSize_` numbers.
  std::vector<uint32_t> treeNumber_;
  std::vector<uint32_t> subtreeSize_;
  std::vector<std::pair<uint32_t, uint32_t>> loops_;  ///< First and last instruction.
};

}  // namespace warpstep::debug
