#include "vgpu/decode/graph_builder.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "vgpu/decode/form.h"
#include "vgpu/instructions/control.h"

namespace warpstep::vgpu {
namespace {

/// 512 MiB for one warp.
constexpr uint32_t kMaxFrameRows = uint32_t{1} << 22;

bool touches(const Step& step, Slot slot) {
  return std::ranges::count(step.reads, slot) + std::ranges::count(step.writes, slot) > 0;
}

}  // namespace

Value::Value(std::span<const Slot> slots) : size(slots.size()) {
  require(size <= kMaxWords);
  std::ranges::copy(slots, words.begin());
}

std::vector<Slot> wordsOf(std::initializer_list<Value> values) {
  std::vector<Slot> words;
  words.reserve(2 * values.size());
  for (const Value& value : values) words.insert(words.end(), value.begin(), value.end());
  return words;
}

std::vector<Slot> consecutiveRows(Slot first, uint32_t count) {
  std::vector<Slot> rows(count);
  for (uint32_t row = 0; row < count; ++row) rows[row] = first + row;
  return rows;
}

Slot GraphBuilder::newRows(uint32_t count) {
  if (count > kMaxFrameRows - graph_.frameRows) throw Error("it has too many registers");
  return {Bank::Frame, std::exchange(graph_.frameRows, graph_.frameRows + count)};
}

BlockId GraphBuilder::newBlock() {
  graph_.blocks.emplace_back();
  return graph_.blocks.size() - 1;
}

void GraphBuilder::continueIn(BlockId block) {
  block_ = block;
  graph_.blocks[block].rank = nextRank_++;
  firstStep_ = 0;
  firstTemporary_ = graph_.frameRows;
}

void GraphBuilder::beginInstruction(Origin origin) {
  origin_ = origin;
  isStartPending_ = true;
  firstStep_ = steps().size();
  firstTemporary_ = graph_.frameRows;
  ++instructionCount_;
}

void GraphBuilder::endInstruction() {
  if (isStartPending_) add({.flow = Flow::Query, .run = doNothing});
  for (size_t index = steps().size(); index-- > firstStep_;) {
    if (steps()[index].flow == Flow::Copy && writeInPlace(index)) {
      steps().erase(steps().begin() + static_cast<ptrdiff_t>(index));
    }
  }
}

/// Has the step that made a temporary write to where it is copied instead.
bool GraphBuilder::writeInPlace(size_t copyIndex) {
  const Slot from = steps()[copyIndex].reads[0];
  const Slot to = steps()[copyIndex].writes[0];
  if (!from.isInFrame() || from.row() < firstTemporary_) return false;
  for (size_t later = copyIndex + 1; later < steps().size(); ++later) {
    if (touches(steps()[later], from)) return false;
  }
  for (size_t index = copyIndex; index-- > firstStep_;) {
    Step& step = steps()[index];
    if (const auto made = std::ranges::find(step.writes, from); made != step.writes.end()) {
      if (std::ranges::count(step.writes, to) > 0) return false;
      *made = to;
      return true;
    }
    if (touches(step, from) || touches(step, to)) return false;
  }
  return false;
}

void GraphBuilder::failInstruction(std::string what) {
  isStartPending_ |= firstStep_ < steps().size() && steps()[firstStep_].startsInstruction;
  steps().resize(firstStep_);
  add({.run = raiseUnsupported, .message = &graph_.messages.emplace_back(std::move(what))});
}

Step& GraphBuilder::add(Step step) {
  step.origin = origin_;
  step.startsInstruction = std::exchange(isStartPending_, false);
  return steps().emplace_back(std::move(step));
}

std::vector<Slot> GraphBuilder::addWithResults(Step step, unsigned words) {
  step.writes = consecutiveRows(newRows(words), words);
  return add(std::move(step)).writes;
}

void GraphBuilder::copy(Slot to, Slot from) {
  add({.flow = Flow::Copy, .writes = {to}, .reads = {from}});
}

void GraphBuilder::endBlock(Step step, std::vector<BlockId> successors) {
  add(std::move(step));
  graph_.blocks[block_].successors = std::move(successors);
}

void GraphBuilder::jump(BlockId target) {
  endBlock({.flow = Flow::Jump}, {target});
}

void GraphBuilder::branch(Slot condition, BlockId ifTrue, BlockId ifFalse) {
  endBlock({.flow = Flow::Branch, .reads = {condition}}, {ifTrue, ifFalse});
}

void GraphBuilder::leave(Handler run) {
  endBlock({.flow = Flow::Leave, .run = run}, {});
}

}  // namespace warpstep::vgpu
