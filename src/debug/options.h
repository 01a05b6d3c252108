#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/process.h"
#include "base/source_map.h"
#include "debug/model.h"
#include "run/device_choice.h"
#include "toolchain/built_unit.h"

namespace warpstep::debug {

enum class OnApiError { Stop, Ignore, Hide };

struct Options {
  Command program;  ///< Its first argument is a built executable, unless `isCommand`.
  /// Any program, of whose processes those are debugged that load the user's kernels.
  bool isCommand = false;
  int rank = 0;               ///< Which of them, if they have ranks.
  std::string kernelPattern;  ///< No other kernel is stopped in.
  /// The program's standard input, output and error. They stay the caller's, open while the
  /// debugger lives; -1 is /dev/null.
  std::array<int, 3> descriptors = {0, 1, 2};
  /// From folders that the debug information names to the user's.
  SourceMap sourceMap;
  /// How the program was compiled, for its macros. May be empty.
  std::function<std::vector<toolchain::BuiltUnit>()> findUnits;
  run::DeviceChoice device;

  std::optional<GpuThread> focus;
  std::vector<std::string> passedRules;  ///< Findings under these rules do not stop the program.
  /// With `OnApiError::Ignore`, still stop where the code drops a failed call's result.
  bool stopsAtDroppedFailures = true;

  bool stopAtEntry = false;        ///< At the start of `main`.
  bool stopAtFirstKernel = false;  ///< On the first line of the first kernel that is launched.
  bool breakOnLaunch = false;      ///< On the first line of every kernel.
  bool stopEveryWarp = false;
  OnApiError onApiError = OnApiError::Ignore;
  /// A saved launch, to replay on the virtual GPU in place of a program.
  fs::path captureFile;

  /// Lets a real GPU test conditions and the focus itself, in a copy of the kernel.
  bool compileConditions = true;

  /// At most one of these, in place of starting the program.
  pid_t processId = 0;
  fs::path coreFile;
  std::string remote;  ///< HOST:PORT of a cuda-gdbserver that has started the program.
  bool joinsProgram() const { return processId != 0 || !coreFile.empty() || !remote.empty(); }

  fs::path debuggerPath;  ///< Empty lets warpstep find one.
  std::vector<std::string> debuggerArguments;
  std::vector<std::string> setupCommands;  ///< For gdb, before the program starts.
};

/// Called on the debugger's thread, except `onTraffic`. Any may be empty.
struct Listener {
  std::function<void(const std::string&)> onNotice;    ///< A sentence for the user.
  std::function<void(const std::string&)> onProgress;  ///< Replaces the last; empty ends it.
  std::function<void(const Breakpoint&)> onBreakpointChanged;
  std::function<void(const std::string&)> onTraffic;  ///< Each line to and from gdb.
};

}  // namespace warpstep::debug
