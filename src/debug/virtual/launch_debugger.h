#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "debug/device_code.h"
#include "debug/inspector.h"
#include "debug/trap.h"
#include "vgpu/launch/debug_launch.h"

namespace warpstep::debug {

class LaunchContext;
class TrapTable;
struct Springing;
struct ThreadFrame;

/// Runs one launch on the virtual GPU from stop to stop, and reads it in between.
/// One thread makes all calls, except `interrupt`.
///
/// Frames of library code on top of the user's, as inside `atomicAdd`, are left out of the stack
/// unless a trap lies in them. So level 0 of a fault or a pause is the user's line.
class LaunchDebugger : public KernelInspector {
 public:
  /// Runs nothing yet. `code` must outlive this object. Throws Error as `vgpu::runLaunch` does.
  LaunchDebugger(vgpu::LaunchRequest request, DeviceCode& code);
  ~LaunchDebugger() override;

  /// A step needs a focus, and concerns its frame at `frameLevel`; only the focused thread springs
  /// traps meanwhile. A Continue gives FocusFinished, once, when a thread that a trap is `only` for
  /// has left the kernel. After Faulted the launch can still be read, and running gives Ended.
  ///
  /// A trap without a place, in a library's kernel such as Thrust's, springs on the first line of
  /// any function of the user's that the kernel calls.
  KernelEvent run(Motion motion, int frameLevel, const std::vector<Trap>& traps);
  /// Makes `run` give Paused. If none is under way, it holds for the next.
  void interrupt();

  /// Whether there is a focused thread that has not finished.
  bool hasFocus() const;
  /// Throws Error unless the thread has started and not finished.
  void setFocus(const GpuThread& thread);
  ThreadStatus statusOf(const GpuThread& thread);

  /// For the runtime. A launch that has neither ended nor faulted counts as cancelled.
  vgpu::LaunchResult outcome() const;

  std::vector<Frame> stack(ThreadId thread) override;
  std::vector<Variable> variables(FrameId frame, Scope scope) override;
  Variable evaluate(FrameId frame, const std::string& expression) override;
  LaunchInfo launch() override { return info_; }
  GpuThread focus() override { return focus_.value_or(GpuThread{}); }
  std::vector<LaneValue> lanes(int level, const std::string& expression) override;
  std::vector<BlockRange> blocks() override;
  std::vector<ThreadStatus> threadsOf(Dim3 block) override;
  std::string readMemory(uint64_t address, size_t size) override;

 private:
  /// The stop before an instruction, while the launch stands there.
  struct Standstill {
    vgpu::CodePoint point;
    uint32_t spot = 0;  ///< What is shown; inlined calls that start here may lie deeper.
    vgpu::LaneMask visitedLanes = 0;
    std::vector<Trap> reported;
  };

  KernelEvent continueToTrap();
  KernelEvent step(Motion motion, int frameLevel);
  std::optional<KernelEvent> springAtStandstill(vgpu::LaneMask lanes);
  vgpu::Halt runWatching(const std::optional<GpuThread>& thread, const vgpu::Observer& observer);
  KernelEvent reportTraps(const Springing& springing);
  KernelEvent reportHalt(vgpu::Halt halt);
  std::optional<GpuThread> threadToWatch() const;

  bool exists(const GpuThread& thread) const;
  bool isUnderWay(const GpuThread& thread) const;
  vgpu::LaneMask focusIn(const vgpu::WarpView& warp) const;
  vgpu::ThreadView focusedThread() const;
  std::vector<ThreadFrame> framesOf(const vgpu::ThreadView& thread) const;
  ThreadFrame frameAt(int level) const;

  vgpu::DebugLaunch launch_;
  DeviceCode& code_;
  LaunchInfo info_;
  std::unique_ptr<LaunchContext> context_;
  std::unique_ptr<TrapTable> traps_;
  std::optional<GpuThread> focus_;
  std::optional<Standstill> standstill_;
  std::vector<GpuThread> reportedFinished_;
  bool isOver_ = false;
};

}  // namespace warpstep::debug
