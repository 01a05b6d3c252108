#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "base/files.h"
#include "debug/options.h"
#include "gdb/client.h"

namespace warpstep::debug {

/// Why host code stopped.
struct HostStop {
  enum class Kind {
    Breakpoint,
    Stepped,      ///< gdb has finished a `next` or a `step`.
    Interrupted,  ///< For no reason that concerns the user.
    Faulted,
    Exited,
  };

  Kind kind = Kind::Interrupted;
  ThreadId thread = 0;
  Fault fault;
  Termination termination;
  gdb::Value record;  ///< gdb's own account.
};

/// The user's program under gdb or cuda-gdb, for one run.
class HostProgram {
 public:
  /// Starts the debugger and loads the executable.
  HostProgram(const Options& options, const Listener& listener);

  gdb::Client& gdb() { return gdb_; }

  /// Must come before `-exec-run`.
  void prepareStart(const Command& program);

  void resume(const std::string& command);
  /// Nothing after a short while, or at once after `gdb().wake()`.
  std::optional<HostStop> pollStop();
  HostStop waitForStop();
  /// Stops a running program. The stop may turn out to have a reason of its own.
  HostStop halt();
  /// Has the running or next wait stop the program. Any thread may call it.
  void interrupt();
  /// Whether an interrupt is wanted that no wait has acted on yet.
  bool isInterruptWanted() const { return interruptWanted_; }
  void forgetInterrupt() { interruptWanted_ = false; }

  /// Counts the times that the program has been resumed; values read before one are stale.
  uint64_t resumptions() const { return resumptions_; }

 private:
  void sendInterrupt();
  HostStop interpret(gdb::Value record);

  TemporaryFolder folder_;
  gdb::Client gdb_;
  bool onRealGpu_;
  uint64_t resumptions_ = 0;
  std::atomic<bool> interruptWanted_ = false;
  /// An interrupt may arrive after the stop that it was meant to cause.
  bool interruptExpected_ = false;
  std::optional<std::chrono::steady_clock::time_point> interruptSent_;
};

}  // namespace warpstep::debug
