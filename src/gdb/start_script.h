#pragma once

#include <string>

#include "base/process.h"

namespace warpstep::gdb {

/// A shell script, for gdb's `exec-wrapper`, that becomes `program` with its own arguments, folder,
/// environment and `Client::kProgramDescriptors`. gdb's commands for these cannot carry all text,
/// and would preload the program's libraries into gdb's shell as well.
/// Throws Error for a missing folder or a variable's name that a shell cannot set.
std::string startScript(const Command& program);

}  // namespace warpstep::gdb
