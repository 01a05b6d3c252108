#include "vgpu/launch/debug_launch.h"

#include <algorithm>

#include "vgpu/machine/interpreter.h"
#include "vgpu/schedule/debug_shadow.h"
#include "vgpu/schedule/resident_blocks.h"
#include "vgpu/schedule/speculation.h"

namespace warpstep::vgpu {

/// The canonical schedule: what one core would do, taking the blocks in order.
class DebugLaunch::Schedule {
 public:
  explicit Schedule(LaunchRequest wanted)
      : request(std::move(wanted)),
        grid_(request, /*isOptimised=*/false),
        core_(grid_,
              [this](uint64_t, std::string_view text) {
                if (request.print) request.print(text);
              }),
        resident_(core_),
        speculation_(grid_) {}

  Halt run(const Observer& observer) {
    if (fault) return Halt::Faulted;
    core_.forgetRegions();
    DebugShadow shadow(marks, observer);
    shadow.isResuming = hasStopped_;
    std::optional<Halt> halt;
    while (!halt) halt = advance(shadow, observer);
    hasStopped_ = halt == Halt::Stopped;
    return *halt;
  }

  void interrupt() {
    isInterrupted_ = true;
    grid_.pauseBlocksFrom(0);
  }

  bool exists(const GpuThread& thread) const {
    return request.grid.contains(thread.block) && request.block.contains(thread.thread);
  }

  Block* residentBlock(uint64_t index) const {
    const auto found = std::ranges::find(resident_.all(), index, &Block::index);
    return found == resident_.all().end() ? nullptr : found->get();
  }

  std::vector<BlockSpan> blocks() const {
    std::vector<BlockSpan> spans;
    const auto extendTo = [&](uint64_t end, ThreadState state) {
      const uint64_t first = spans.empty() ? 0 : spans.back().first + spans.back().count;
      if (first == end) return;
      if (spans.empty() || spans.back().state != state) spans.push_back({first, 0, state});
      spans.back().count += end - first;
    };
    for (const auto& block : resident_.all()) {
      extendTo(block->index(), ThreadState::Finished);
      extendTo(block->index() + 1, ThreadState::Running);
    }
    extendTo(nextBlock, ThreadState::Finished);
    extendTo(request.grid.count(), ThreadState::NotStarted);
    return spans;
  }

  const LaunchRequest request;
  Marks marks;
  std::optional<GpuThread> watched;
  std::optional<Fault> fault;
  Block* current = nullptr;
  uint64_t nextBlock = 0;

 private:
  /// Runs one block for one turn, and any batches that can go before it.
  std::optional<Halt> advance(DebugShadow& shadow, const Observer& observer) {
    if (resident_.all().empty()) runAhead(observer);
    const uint64_t unstarted = nextBlock;
    current = resident_.current([this](Block& block) {
      if (nextBlock == request.grid.count()) return false;
      DebugShadow::start(block, nextBlock++);
      return true;
    });
    if (current == nullptr) return Halt::Ended;
    // A block without loops or calls never looks whether it should pause.
    if (nextBlock != unstarted && isInterrupted_) return acceptInterrupt();

    current->watchedThread.reset();
    if (watched && request.grid.indexOf(watched->block) == current->index()) {
      current->watchedThread = request.block.indexOf(watched->thread);
    }
    return react(runBlock(*current, shadow));
  }

  std::optional<Halt> react(BlockHalt halt) {
    switch (halt) {
      case BlockHalt::Finished:
        resident_.noteFinished();
        return std::nullopt;
      case BlockHalt::Waiting:
        resident_.noteWaiting();
        return std::nullopt;
      case BlockHalt::Paused:
        return acceptInterrupt();
      case BlockHalt::Stopped:
        return Halt::Stopped;
      case BlockHalt::ThreadExited:
        watched.reset();
        return Halt::ThreadExited;
      case BlockHalt::Faulted:
        break;
    }
    fault = current->fault;
    return Halt::Faulted;
  }

  std::optional<Halt> acceptInterrupt() {
    grid_.unpause();
    return isInterrupted_.exchange(false) ? std::optional(Halt::Interrupted) : std::nullopt;
  }

  /// Stops short of the blocks that the debugger follows.
  void runAhead(const Observer& observer) {
    uint64_t end = request.grid.count();
    const auto stopAt = [&](uint64_t block) {
      if (block >= nextBlock) end = std::min(end, block);
    };
    if (marks.tracedWarp) stopAt(marks.tracedWarp->first);
    if (watched) stopAt(request.grid.indexOf(watched->block));
    while (!isInterrupted_) {
      const uint64_t first = nextBlock;
      nextBlock = speculation_.advance(first, end, marks, observer);
      grid_.unpause();
      if (nextBlock == first) break;
    }
    if (isInterrupted_) grid_.pauseBlocksFrom(0);
  }

  Grid grid_;
  Core core_;
  ResidentBlocks resident_;
  Speculation speculation_;
  std::atomic<bool> isInterrupted_ = false;
  bool hasStopped_ = false;
};

DebugLaunch::DebugLaunch(LaunchRequest request)
    : schedule_(std::make_unique<Schedule>(std::move(request))) {}

DebugLaunch::~DebugLaunch() = default;

const LaunchRequest& DebugLaunch::request() const {
  return schedule_->request;
}

void DebugLaunch::setMarks(const std::vector<CodePoint>& marks) {
  schedule_->marks.instructions.clear();
  for (const CodePoint mark : marks) {
    schedule_->marks.instructions[mark.function].insert(mark.instruction);
  }
}

void DebugLaunch::traceWarpOf(std::optional<GpuThread> thread) {
  schedule_->marks.tracedWarp.reset();
  if (!thread || !schedule_->exists(*thread)) return;
  schedule_->marks.tracedWarp.emplace(request().grid.indexOf(thread->block),
                                      request().block.indexOf(thread->thread) / kWarpSize);
}

void DebugLaunch::watchExitOf(std::optional<GpuThread> thread) {
  schedule_->watched = thread && schedule_->exists(*thread) ? thread : std::nullopt;
}

Halt DebugLaunch::run(const Observer& observer) {
  return schedule_->run(observer);
}

void DebugLaunch::interrupt() {
  schedule_->interrupt();
}

const std::optional<Fault>& DebugLaunch::fault() const {
  return schedule_->fault;
}

std::optional<WarpView> DebugLaunch::currentWarp() const {
  if (schedule_->current == nullptr) return std::nullopt;
  return WarpView(schedule_->current->currentWarp());
}

std::vector<BlockSpan> DebugLaunch::blocks() const {
  return schedule_->blocks();
}

ThreadState DebugLaunch::stateOf(const GpuThread& id) const {
  if (const auto view = thread(id)) return view->state();
  const bool hasStarted =
      schedule_->exists(id) && request().grid.indexOf(id.block) < schedule_->nextBlock;
  return hasStarted ? ThreadState::Finished : ThreadState::NotStarted;
}

std::optional<WarpView> DebugLaunch::warpOf(const GpuThread& thread) const {
  if (!schedule_->exists(thread)) return std::nullopt;
  const Block* block = schedule_->residentBlock(request().grid.indexOf(thread.block));
  if (block == nullptr) return std::nullopt;
  return WarpView(block->warp(request().block.indexOf(thread.thread) / kWarpSize));
}

std::optional<ThreadView> DebugLaunch::thread(const GpuThread& thread) const {
  const auto warp = warpOf(thread);
  if (!warp) return std::nullopt;
  return warp->thread(request().block.indexOf(thread.thread) % kWarpSize);
}

}  // namespace warpstep::vgpu
