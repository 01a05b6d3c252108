#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "vgpu/launch/launch.h"
#include "vgpu/launch/thread_view.h"

namespace warpstep::vgpu {

/// Asked before a warp executes a marked instruction: should the launch stop there?
///
/// It must be pure and must not throw. Blocks run ahead on other cores and may be undone, so it is
/// called from several threads at once, out of order, and perhaps twice for one event. A stop
/// always happens at the first "yes" of the canonical schedule. To learn why, look again at the
/// stopped warp. Calls for the block of the traced warp come once each, in order, on the thread
/// that called `run`.
using Observer = std::function<bool(const WarpView&)>;

/// Why `DebugLaunch::run` returned.
enum class Halt : uint8_t {
  Stopped,       ///< The observer said so. `currentWarp()` has not executed the instruction yet.
  Faulted,       ///< `currentWarp()` stands at the instruction. Running again changes nothing.
  Interrupted,   ///< `currentWarp()` has lanes that have not finished.
  ThreadExited,  ///< The watched thread has just finished.
  Ended,
};

/// Consecutive blocks, by `Dim3::indexOf`, that are all NotStarted, Running or Finished.
struct BlockSpan {
  uint64_t first = 0;
  uint64_t count = 0;
  ThreadState state = ThreadState::NotStarted;
};

/// A launch that can stop and go on. Its results are those of the canonical schedule, however many
/// cores it uses and wherever it stops. Only `interrupt` may be called while `run` is under way.
class DebugLaunch {
 public:
  /// Runs nothing yet. Throws Error as `runLaunch` does.
  explicit DebugLaunch(LaunchRequest request);
  DebugLaunch(const DebugLaunch&) = delete;
  DebugLaunch& operator=(const DebugLaunch&) = delete;
  ~DebugLaunch();

  const LaunchRequest& request() const;

  /// Replaces the instructions at which the observer is asked, in every warp.
  void setMarks(const std::vector<CodePoint>& marks);
  /// Has the observer asked at every instruction of this thread's warp too.
  void traceWarpOf(std::optional<GpuThread> thread);
  /// Has `run` return when this thread finishes, once.
  void watchExitOf(std::optional<GpuThread> thread);

  /// After a stop it does not ask again about the instruction that it stopped at.
  Halt run(const Observer& observer);
  /// Any thread may call it. If no `run` is under way, it holds for the next.
  void interrupt();

  /// Set once `run` has returned Faulted.
  const std::optional<Fault>& fault() const;
  /// The warp that ran last. Nothing before the first `run` and once its block has finished.
  std::optional<WarpView> currentWarp() const;

  /// Covers the whole grid, in order.
  std::vector<BlockSpan> blocks() const;
  ThreadState stateOf(const GpuThread& thread) const;
  /// Nothing unless the thread exists and its block is Running.
  std::optional<WarpView> warpOf(const GpuThread& thread) const;
  std::optional<ThreadView> thread(const GpuThread& thread) const;

 private:
  class Schedule;
  std::unique_ptr<Schedule> schedule_;
};

}  // namespace warpstep::vgpu
