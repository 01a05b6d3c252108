#pragma once

#include <memory>
#include <string>
#include <vector>

#include "debug/virtual/launch_debugger.h"
#include "programs.h"
#include "vgpu/program/program.h"

namespace warpstep::test {

struct KernelCall {
  std::string kernel;  ///< As the source names it.
  Dim3 grid = {1, 1, 1};
  Dim3 block = {32, 1, 1};
  /// Those after the first, which gets a zeroed buffer of `bufferBytes`, or null for none.
  std::vector<std::vector<uint32_t>> arguments;
  uint64_t bufferBytes = 4096;
  uint32_t sharedBytes = 0;
};

/// One launch under the debugger. Places are the markers in the program's comments.
class DebuggedKernel {
 public:
  DebuggedKernel(CompiledProgram program, const KernelCall& call,
                 const std::vector<CompiledProgram>& linkedWith = {});

  debug::LaunchDebugger& debugger() { return *debugger_; }
  debug::Trap trapAt(const std::string& marker, const std::string& condition = {}) const;

  /// Makes the motion with `traps`. Gives the marker of the line where it stops, else "finished"
  /// or "ended".
  std::string go(debug::Motion motion = debug::Motion::Continue, int frameLevel = 0);
  /// Continues with one trap, for this thread of the first block.
  std::string runTo(const std::string& marker, uint32_t thread = 0);
  /// The stops of one motion after another, until the thread or the launch ends.
  std::string walk(debug::Motion motion);

  /// The value, or the error's text.
  std::string value(const std::string& expression, int frameLevel = 0);
  /// "name=value name=value"
  std::string variables(debug::Scope scope, int frameLevel = 0);
  /// "function:MARKER function:MARKER"
  std::string stack();

  std::vector<debug::Trap> traps;
  debug::KernelEvent event;  ///< The latest.

 private:
  CompiledProgram program_;
  vgpu::DeviceMemory memory_;
  debug::DeviceCode code_;
  std::unique_ptr<vgpu::Program> loaded_;
  std::unique_ptr<debug::LaunchDebugger> debugger_;
};

}  // namespace warpstep::test
