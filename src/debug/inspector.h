#pragma once

#include <string>
#include <vector>

#include "debug/model.h"

namespace warpstep::debug {

/// Reads stopped threads. Every method throws Error with a message for the user.
class Inspector {
 public:
  virtual ~Inspector() = default;

  /// Innermost first, with inlined calls as frames of their own.
  virtual std::vector<Frame> stack(ThreadId thread) = 0;
  virtual std::vector<Variable> variables(FrameId frame, Scope scope) = 0;
  /// A C expression; it may assign.
  virtual Variable evaluate(FrameId frame, const std::string& expression) = 0;
};

/// Reads a stopped launch. Its Inspector methods concern the focused thread.
class KernelInspector : public Inspector {
 public:
  virtual LaunchInfo launch() = 0;
  virtual GpuThread focus() = 0;

  /// The expression in each of the 32 lanes of the focused warp, in their frames at `level`.
  virtual std::vector<LaneValue> lanes(int level, const std::string& expression) = 0;

  /// Covers the whole grid, in order.
  virtual std::vector<BlockRange> blocks() = 0;
  /// One entry a thread, by `Dim3::indexOf`.
  virtual std::vector<ThreadStatus> threadsOf(Dim3 block) = 0;

  /// Bytes at an address as the focused thread's generic pointers mean it.
  virtual std::string readMemory(uint64_t address, size_t size) = 0;
};

}  // namespace warpstep::debug
