#pragma once

#include <optional>
#include <string>
#include <vector>

#include "debug/device.h"

namespace warpstep::debug {

/// cuda-gdb's name for the memory that an address of a kernel's variable lies in.
std::string_view spaceOfAddress(uint64_t address);

/// The thread of a `CudaFocus`, or of a row of one of cuda-gdb's tables.
GpuThread threadOf(const gdb::Value& described);

/// Reads one launch on a real GPU through cuda-gdb, which sees only the threads that are resident.
class CudaInspector : public KernelInspector {
 public:
  /// `cudaFocus` is that of a stop in the launch.
  CudaInspector(const DeviceContext& context, const gdb::Value& cudaFocus);
  ~CudaInspector() override;

  std::vector<Frame> stack(ThreadId thread) override;
  std::vector<Variable> variables(FrameId frame, Scope scope) override;
  Variable evaluate(FrameId frame, const std::string& expression) override;
  LaunchInfo launch() override { return launch_; }
  GpuThread focus() override { return focus_; }
  std::vector<LaneValue> lanes(int level, const std::string& expression) override;
  std::vector<BlockRange> blocks() override;
  std::vector<ThreadStatus> threadsOf(Dim3 block) override;
  std::string readMemory(uint64_t address, size_t size) override;

  void setFocus(const GpuThread& thread) { focus_ = thread; }
  /// A fault is noticed some instructions late, so its line may not be the frame's.
  void setFault(const GpuThread& thread, const fs::path& file, int line);

  /// Selects the thread in cuda-gdb and gives its innermost frame; nothing if it is not resident.
  std::optional<gdb::Value> visit(const GpuThread& thread);
  /// Whether the thread that was visited last is one of those that its warp is running.
  bool visitedThreadIsActive();
  /// The first thread of each run of threads that stand at one of the addresses, lowest first.
  std::vector<GpuThread> threadsAt(const std::vector<uint64_t>& addresses);
  /// Lane 0 of each warp that has a thread at one of the addresses, lowest first.
  std::vector<GpuThread> warpsAt(const std::vector<uint64_t>& addresses);
  GpuThread firstOfWarp(const GpuThread& thread) const;
  /// The next thread of its warp that stands at the same instruction.
  std::optional<GpuThread> nextLaneBeside(const GpuThread& thread);
  ThreadState stateOf(const GpuThread& thread);
  uint64_t startedBlocks();
  /// Other blocks run on while a few warps wait at a gate. With room to spare, all have started.
  void noticeIdleMultiprocessors();
  bool isResident() { return !residentBlocks().empty(); }

 private:
  std::vector<gdb::Value> rowsOf(const std::string& table);
  std::vector<BlockRange> residentBlocks();

  DeviceContext context_;
  LaunchInfo launch_;
  int kernelNumber_;
  GpuThread focus_;
  uint64_t startedBlocks_ = 0;
  std::optional<GpuThread> faulted_;
  SourceLine faultLine_;
};

}  // namespace warpstep::debug
