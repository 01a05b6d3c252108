#include "vgpu/decode/translate.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "vgpu/code/block_order.h"
#include "vgpu/code/liveness.h"
#include "vgpu/decode/function_decoder.h"
#include "vgpu/instructions/control.h"
#include "vgpu/optimise/optimise.h"

namespace warpstep::vgpu {
namespace {

void decodeInto(Code& code, const Kernel& kernel, CodeOptions options) {
  GraphBuilder builder(kernel, options, code.graph);
  builder.continueIn(builder.newBlock());
  FunctionDecoder decoder(builder, *code.function);
  decoder.decode();
  code.layout = decoder.layout();
  // A return reads the results.
  for (BasicBlock& block : code.graph.blocks) {
    if (block.steps.back().run != returnFromCall) continue;
    block.steps.back().reads = consecutiveRows({Bank::Frame, 0}, code.graph.resultRows);
  }
}

void decodeFailure(Code& code, const Kernel& kernel, CodeOptions options, const Error& error) {
  code.graph = {};
  GraphBuilder builder(kernel, options, code.graph);
  builder.continueIn(builder.newBlock());
  builder.setOrigin({{code.function, 0}});
  builder.failInstruction(fmt::format("a function that it cannot load ({})", error.what()));
  builder.leave(returnFromCall);
}

/// A jump to the next block needs no op, unless it is an instruction that a debugger may stop at.
bool needsOp(const Graph& graph, BlockId block, const Step& step, CodeOptions options) {
  return step.flow != Flow::Jump || graph.blocks[block].successors[0] != block + 1 ||
         (step.startsInstruction && !options.isOptimised);
}

void assemble(Code& code, CodeOptions options) {
  const Graph& graph = code.graph;
  std::vector<int32_t> starts;
  for (BlockId block = 0; block < graph.blocks.size(); ++block) {
    starts.push_back(code.ops.size());
    for (const Step& step : graph.blocks[block].steps) {
      if (needsOp(graph, block, step, options))
        code.ops.push_back(assembleStep(step, options.vectors));
    }
  }
  starts.push_back(code.ops.size());
  for (BlockId block = 0; block < graph.blocks.size(); ++block) {
    const auto& [steps, successors, rank] = graph.blocks[block];
    if (successors.empty() || !needsOp(graph, block, steps.back(), options)) continue;
    const int32_t last = starts[block + 1] - 1;
    code.ops[last].offset = starts[successors.front()] - last;
    if (successors.size() > 1) setDistanceIfFalse(code.ops[last], starts[successors[1]] - last);
  }
}

}  // namespace

Op assembleStep(const Step& step, VectorUnit vectors) {
  Op op{
      .run = step.run != nullptr ? step.run : handlerOf(step.flow, vectors),
      .step = &step,
      .offset = step.offset,
      .detail = step.detail,
      .writeCount = step.flow == Flow::Call ? Op::kCall : static_cast<uint8_t>(step.writes.size()),
      .startsInstruction = step.startsInstruction};
  size_t count = 0;
  for (const std::vector<Slot>* slots : {&step.writes, &step.reads}) {
    for (const Slot slot : *slots) {
      if (count < Op::kMaxSlots) op.slots[count++] = slot;
    }
  }
  return op;
}

std::unique_ptr<const Code> translate(const Kernel& kernel, const ptx::Function& function,
                                      CodeOptions options) {
  auto code = std::make_unique<Code>();
  code->function = &function;
  try {
    decodeInto(*code, kernel, options);
  } catch (const Error& error) {
    decodeFailure(*code, kernel, options, error);
  }
  orderBlocks(code->graph);
  if (options.isOptimised) optimise(code->graph, options.vectors);
  // A caller writes the parameters after these rows are cleared, so they need not be.
  const Graph& graph = code->graph;
  code->rowsToClear = std::move(findLiveRows(graph).atStart.front());
  std::erase_if(code->rowsToClear,
                [&](uint32_t row) { return row - graph.resultRows < graph.parameterRows; });
  assemble(*code, options);
  return code;
}

}  // namespace warpstep::vgpu
