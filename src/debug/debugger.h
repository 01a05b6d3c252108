#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "debug/inspector.h"
#include "debug/model.h"
#include "debug/options.h"

namespace warpstep::debug {

/// One debugging session: breakpoints, focus and stepping rules, the same on both devices.
///
/// One thread makes all calls, except `pause`, `abandon` and `interject`. The calls that run the
/// program return when it stops. Failures are thrown as Error; if the program or gdb was lost by
/// one, `isAlive` is false afterwards. The destructor ends every process.
class Debugger {
 public:
  Debugger(Options options, Listener listener);
  Debugger(const Debugger&) = delete;
  Debugger& operator=(const Debugger&) = delete;
  ~Debugger();

  /// Changes apply from the next `start`.
  Options& options();

  /// Takes `place`, `condition` and `temporary` from `wanted`. A place that has no code yet stays
  /// pending.
  Breakpoint addBreakpoint(const Breakpoint& wanted);
  void removeBreakpoint(int id);
  void enableBreakpoint(int id, bool enabled);
  void setCondition(int id, const std::string& condition);
  std::vector<Breakpoint> breakpoints() const;

  /// Runs the program from its beginning, ending an earlier run.
  Stop start();
  /// Steps concern `frame`, which is the innermost one except to step out of an outer function.
  Stop resume(Motion motion, FrameId frame);
  /// Ends the program and keeps the breakpoints.
  void kill();
  bool isAlive() const;

  /// The user's choice of the thread to follow. In a kernel the program may have to run to get
  /// there, and the stop comes back; elsewhere it holds for the launches to come. Nothing clears
  /// the choice. Throws Error, and changes nothing, for a thread out of range or finished.
  std::optional<Stop> chooseFocus(const std::optional<GpuThread>& thread);
  /// Throws what `chooseFocus` would, without running anything.
  void checkFocus(const GpuThread& thread);
  std::optional<GpuThread> chosenFocus() const;

  /// The focused GPU thread first, if a kernel is stopped.
  std::vector<Thread> threads();
  Inspector& inspector(ThreadId thread);
  /// Null unless a kernel is stopped.
  KernelInspector* kernel();
  /// Host or device memory, whichever the address is to `thread`.
  std::string readMemory(ThreadId thread, uint64_t address, size_t size);
  /// Passes a command to the gdb underneath and returns what it printed.
  std::string runGdbCommand(const std::string& command);

  /// Makes the running call return with Reason::Pause. Does nothing while the program is stopped.
  void pause();
  /// Makes the running call, and every later one that would run the program, end it and return.
  void abandon();
  /// Has the debugger's own thread call `action` in the midst of a running Continue, which then
  /// goes on. The action may change breakpoints. False, and no call, unless a Continue is running.
  bool interject(std::function<void()> action);

 private:
  class Session;
  std::unique_ptr<Session> session_;
};

}  // namespace warpstep::debug
