#pragma once

#include <functional>
#include <span>
#include <vector>

#include "vgpu/code/code.h"
#include "vgpu/launch/thread_view.h"

namespace warpstep::vgpu {

/// A warp of optimised code at a probe. Of its registers only the probe's mean anything.
class ProbedWarp {
 public:
  ProbedWarp(Warp& warp, const Op* op) : warp_(warp), op_(op) {}

  size_t probe() const { return op_->detail; }
  LaneMask activeLanes() const;
  /// Counts through the words of the probe's registers.
  const Row& word(size_t index) const;
  const Row& threadIndex(unsigned axis) const;
  const Row& blockIndex(unsigned axis) const;
  /// As `ThreadView::read`. Local memory is not laid out as the debugger knows it.
  bool read(unsigned lane, uint64_t address, std::span<std::byte> into) const;
  /// Replaces the addresses in `lanes` by the `size` bytes there. False, with the addresses spoilt,
  /// unless all lie in one allocation or in shared memory.
  bool gather(LaneMask lanes, size_t size, std::span<uint64_t, kWarpSize> addresses) const;
  /// Reads a word at each offset from `base`; `last` is the greatest. False likewise.
  bool gatherWords(uint64_t base, std::span<const uint32_t, kWarpSize> offsets, uint32_t last,
                   uint32_t* words) const;

 private:
  Warp& warp_;
  const Op* op_;
};

/// A quick test for where an observer surely would not stop. With one, blocks run ahead as
/// optimised code, and only those that it does not let through are shown to the observer.
struct Sieve {
  std::vector<Probe> probes;
  /// Must be pure and must not throw. Any core may call it.
  std::function<bool(const ProbedWarp&)> mayStop;
  /// The indices of blocks that may stop without a probe.
  std::vector<uint64_t> blocks;
};

}  // namespace warpstep::vgpu
