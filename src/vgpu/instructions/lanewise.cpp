#include "vgpu/instructions/lanewise.h"

#include "vgpu/decode/form.h"

namespace warpstep::vgpu {

Value addComputation(GraphBuilder& builder, Handler run, unsigned writes, unsigned reads,
                     std::initializer_list<Value> arguments) {
  Step step{.flow = Flow::Compute, .run = run, .reads = wordsOf(arguments)};
  require(step.reads.size() == reads);
  return Value(builder.addWithResults(std::move(step), writes));
}

}  // namespace warpstep::vgpu
