#pragma once

#include <initializer_list>

#include "vgpu/code/code.h"

namespace warpstep::vgpu {

/// The rows of one value, lowest word first.
struct Value {
  static constexpr unsigned kMaxWords = 4;

  Value() = default;
  Value(Slot word) : words{word}, size(1) {}
  Value(Slot low, Slot high) : words{low, high}, size(2) {}
  explicit Value(std::span<const Slot> slots);

  Slot low() const { return words[0]; }
  Slot high() const { return words[1]; }
  const Slot* begin() const { return words.data(); }
  const Slot* end() const { return words.data() + size; }

  std::array<Slot, kMaxWords> words{};
  unsigned size = 0;
};

std::vector<Slot> wordsOf(std::initializer_list<Value> values);
std::vector<Slot> consecutiveRows(Slot first, uint32_t count);

constexpr uint32_t rowsFor(uint64_t bytes) {
  return (bytes + sizeof(uint32_t) - 1) / sizeof(uint32_t);
}

/// Appends steps to a Graph, one instruction at a time.
class GraphBuilder {
 public:
  GraphBuilder(const Kernel& kernel, CodeOptions options, Graph& graph)
      : kernel_(kernel), options_(options), graph_(graph) {}

  const Kernel& kernel() const { return kernel_; }
  CodeOptions options() const { return options_; }
  Graph& graph() const { return graph_; }

  Slot constant(uint32_t word) { return graph_.constants.slotOf(word); }
  Value constant64(uint64_t bits) { return {constant(bits), constant(bits >> 32)}; }
  /// The first of `count` new rows of the frame.
  Slot newRows(uint32_t count);

  BlockId newBlock();
  /// Steps go there from now on. The block before must have been ended.
  void continueIn(BlockId block);

  /// Steps come from there until it is next called.
  void setOrigin(Origin origin) { origin_ = origin; }
  void beginInstruction(Origin origin);
  /// Has its results written in place where that spares a copy.
  void endInstruction();
  /// Makes the instruction stop a thread before any of its steps since its last jump or branch.
  void failInstruction(std::string what);

  /// The result is valid until the next step is added.
  Step& add(Step step);
  /// Gives the step new rows for its results, and returns them.
  std::vector<Slot> addWithResults(Step step, unsigned words);
  Step& lastStep() { return steps().back(); }
  void copy(Slot to, Slot from);

  /// These end the block.
  void jump(BlockId target);
  void branch(Slot condition, BlockId ifTrue, BlockId ifFalse);
  void leave(Handler run);

  /// How many instructions it has seen.
  size_t instructionCount() const { return instructionCount_; }

 private:
  std::vector<Step>& steps() { return graph_.blocks[block_].steps; }
  void endBlock(Step step, std::vector<BlockId> successors);
  bool writeInPlace(size_t copyIndex);

  const Kernel& kernel_;
  CodeOptions options_;
  Graph& graph_;
  BlockId block_ = 0;
  uint32_t nextRank_ = 0;
  Origin origin_;
  bool isStartPending_ = false;
  size_t firstStep_ = 0;  ///< Of the instruction, in this block.
  uint32_t firstTemporary_ = 0;
  size_t instructionCount_ = 0;
};

}  // namespace warpstep::vgpu
