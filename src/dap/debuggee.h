#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "dap/dispatcher.h"
#include "dap/program_streams.h"
#include "debug/console/console.h"
#include "debug/debugger.h"

namespace warpstep::dap {

/// Owns the program of the current launch, with or without a debugger.
class Debuggee : public RunControl {
 public:
  void prepareToDebug(debug::Options options, debug::Listener listener,
                      std::unique_ptr<ProgramStreams> streams);
  void prepareToRun(Command command, std::unique_ptr<ProgramStreams> streams);
  /// Runs the program from its beginning.
  debug::Stop start();
  void flushOutput();
  /// Ends every process, and gives the terminal back.
  void end();

  /// Null before a launch, after its end and with `noDebug`.
  debug::Debugger* debugger() { return debugger_ ? &*debugger_ : nullptr; }
  // These throw Error that says what is missing.
  debug::Debugger& launched();
  debug::Debugger& stopped();
  debug::KernelInspector& kernel();
  debug::Console& console();

  bool pause() override;
  void abandon() override;
  bool interject(std::function<void()> action) override;

 private:
  debug::Stop runPlainly();
  bool signalPlainRun(int number);

  std::unique_ptr<ProgramStreams> streams_;
  std::optional<debug::Debugger> debugger_;
  std::optional<debug::Console> console_;

  std::optional<Command> plainCommand_;
  std::mutex plainMutex_;
  std::optional<Process> plainRun_;
  std::optional<std::chrono::steady_clock::time_point> askedToEnd_;
};

}  // namespace warpstep::dap
