#pragma once

#include <utility>

#include "vgpu/machine/block.h"

namespace warpstep::vgpu {

/// The shadow policy of the fast path. The interpreter is compiled once for each policy, so this
/// one costs nothing.
///
/// A policy stands round every op. The op's Step names the rows that it reads and writes and how
/// data flows between them, so a policy can carry state of its own through registers, calls and
/// memory, and can count or check, without knowing any instruction.
struct NoShadow {
  /// False stops the block before the op.
  static bool permits(Warp& /*warp*/, const Op* /*op*/) { return true; }
  static const Op* execute(Warp& warp, const Op* op) { return op->run(warp, op); }
};

/// Runs the warp until its turn is over or its block is to halt.
template <typename Shadow>
void runTurn(Warp& warp, Shadow& shadow) {
  const Op* op = nullptr;
  try {
    while (!warp.block().halt && (op = warp.nextOp()) != nullptr) {
      while (op < warp.limit()) {
        if (!shadow.permits(warp, op)) {
          warp.standAt(op);
          warp.block().halt = BlockHalt::Stopped;
          return;
        }
        op = shadow.execute(warp, op);
      }
      if (op != Warp::stopped()) warp.park(op);
    }
  } catch (const LaneFault&) {
    warp.standAt(op);
    throw;
  }
}

/// Runs a block that has started. Calling it again goes on as if it had never halted.
template <typename Shadow>
BlockHalt runBlock(Block& block, Shadow& shadow) {
  try {
    while (!block.halt) {
      runTurn(block.currentWarp(), shadow);
      if (!block.halt) block.passTurn();
    }
  } catch (LaneFault& raised) {
    block.fault = completeFault(block.currentWarp(), std::move(raised));
    return BlockHalt::Faulted;
  }
  return *std::exchange(block.halt, std::nullopt);
}

}  // namespace warpstep::vgpu
