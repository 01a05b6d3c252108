// The fast path: optimised code, and every core takes the next block when it is free.

#include "vgpu/launch/launch.h"

#include <map>
#include <mutex>
#include <thread>

#include "vgpu/machine/interpreter.h"
#include "vgpu/schedule/resident_blocks.h"
#include "vgpu/schedule/thread_pool.h"

namespace warpstep::vgpu {
namespace {

/// Beyond this, output is passed on although earlier blocks may yet print.
constexpr size_t kMaxHeldOutput = size_t{16} << 20;

class FastLaunch {
 public:
  explicit FastLaunch(const LaunchRequest& request)
      : request_(request), grid_(request, /*isOptimised=*/true) {}

  LaunchResult run(const std::stop_token& cancel) {
    const std::stop_callback onCancel(cancel, [this] { grid_.pauseBlocksFrom(0); });
    runOnCores(grid_.cores(), [this](unsigned) {
      try {
        work();
      } catch (...) {
        grid_.pauseBlocksFrom(0);
        throw;
      }
    });
    flushOutput();
    return {fault_, !fault_ && cancel.stop_requested()};
  }

 private:
  void work() {
    Core core(grid_, [this](uint64_t block, std::string_view text) { print(block, text); });
    ResidentBlocks resident(core);
    const std::function<bool(Block&)> startNext = [this](Block& block) {
      const uint64_t index = nextBlock_++;
      if (index >= request_.grid.count() || grid_.isPaused(index)) return false;
      block.start(index);
      return true;
    };
    NoShadow shadow;
    while (Block* block = resident.current(startNext)) {
      const BlockHalt halt = runBlock(*block, shadow);

      if (halt == BlockHalt::Faulted) noteFault(*block);
      // After a fault, a block may be waiting for one that will never run.
      if (halt == BlockHalt::Waiting && !grid_.isPaused(request_.grid.count())) {
        resident.noteWaiting();
        std::this_thread::yield();
      } else {
        resident.noteFinished();
      }
    }
    core.publishSums();
  }

  /// Earlier blocks run on, so the fault that is kept does not depend on timing.
  void noteFault(const Block& block) {
    grid_.pauseBlocksFrom(block.index());
    const std::lock_guard lock(mutex_);
    if (block.index() > faultingBlock_) return;
    faultingBlock_ = block.index();
    fault_ = block.fault;
  }

  void print(uint64_t block, std::string_view text) {
    const std::lock_guard lock(mutex_);
    output_[block] += text;
    heldOutput_ += text.size();
    if (heldOutput_ > kMaxHeldOutput) flushOutput();
  }

  void flushOutput() {
    for (const auto& [block, text] : output_) {
      if (request_.print && block <= faultingBlock_) request_.print(text);
    }
    output_.clear();
    heldOutput_ = 0;
  }

  const LaunchRequest& request_;
  Grid grid_;
  alignas(64) std::atomic<uint64_t> nextBlock_ = 0;
  alignas(64) std::mutex mutex_;
  std::optional<Fault> fault_;
  uint64_t faultingBlock_ = UINT64_MAX;
  std::map<uint64_t, std::string> output_;
  size_t heldOutput_ = 0;
};

}  // namespace

LaunchResult runLaunch(const LaunchRequest& request, const std::stop_token& cancel) {
  return FastLaunch(request).run(cancel);
}

}  // namespace warpstep::vgpu
