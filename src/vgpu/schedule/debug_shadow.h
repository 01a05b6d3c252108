#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "vgpu/launch/debug_launch.h"
#include "vgpu/machine/block.h"

namespace warpstep::vgpu {

/// Where the observer is asked.
struct Marks {
  std::unordered_map<const ptx::Function*, std::unordered_set<uint32_t>> instructions;
  /// The indices of a block and of its warp that is asked everywhere.
  std::optional<std::pair<uint64_t, unsigned>> tracedWarp;
};

/// The debugger's shadow policy, for one core and one run. It asks the observer, and keeps in each
/// warp's `shadowWords` which lanes have written each register.
class DebugShadow {
 public:
  DebugShadow(const Marks& marks, const Observer& observer) : marks_(marks), observer_(observer) {}

  /// Starts a block that is to run under this policy.
  static void start(Block& block, uint64_t index);

  /// Set where the next op is the one that the observer stopped at.
  bool isResuming = false;

  bool permits(Warp& warp, const Op* op) {
    if (!op->startsInstruction) return true;
    if (warp.frame().code != code_ || &warp != warp_ || warp.block().index() != block_) focus(warp);
    return (!isTraced_ && !isMarked_[op - code_->ops.data()] && !isResuming) || ask(warp, op);
  }

  static const Op* execute(Warp& warp, const Op* op) {
    if (op->writeCount == Op::kCall) return executeCall(warp, op);
    const LaneMask lanes = warp.active;
    uint32_t* written = warp.shadowWords.data() + warp.frame().firstRow;
    const Op* next = op->run(warp, op);
    for (unsigned write = 0; write < op->writeCount; ++write)
      written[op->slots[write].row()] |= lanes;
    return next;
  }

 private:
  static const Op* executeCall(Warp& warp, const Op* op);
  void focus(const Warp& warp);
  bool ask(Warp& warp, const Op* op);

  const Marks& marks_;
  const Observer& observer_;
  std::unordered_map<const Code*, std::vector<uint8_t>> markedOps_;
  // What the last op belonged to, and what follows from that.
  const Code* code_ = nullptr;
  const Warp* warp_ = nullptr;
  uint64_t block_ = 0;
  const uint8_t* isMarked_ = nullptr;
  bool isTraced_ = false;
};

}  // namespace warpstep::vgpu
