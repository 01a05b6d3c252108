#pragma once

#include <memory>

#include "debug/debugger.h"
#include "debug/host/gdb_breakpoints.h"
#include "debug/host/gdb_inspector.h"

namespace warpstep::debug {

/// Everything that lasts for one run of the program: a gdb, and a device beside it.
struct Debugger::Run {
  Run(const Options& options, const Listener& listener, DeviceCode& code, TrapSource& traps);

  HostProgram host;
  GdbBreakpoints breakpoints;
  GdbInspector inspector;
  std::unique_ptr<Device> device;
  bool wasStarted = false;
  bool isAlive = false;
};

}  // namespace warpstep::debug
