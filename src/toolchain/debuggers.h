#pragma once

#include "base/files.h"

namespace warpstep::toolchain {

/// A gdb for host code: gdb itself, else a cuda-gdb. Throws Error with the way to get one.
fs::path findHostDebugger();

/// A cuda-gdb that starts on this machine. Throws Error that lists what was tried.
fs::path findCudaDebugger();

/// Throws Error if this machine's cards cannot be debugged on: for want of a cuda-gdb, of the
/// driver's debugger library, or of WSL's permission.
void requireGpuDebugging();

}  // namespace warpstep::toolchain
