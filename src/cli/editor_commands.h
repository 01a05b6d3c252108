#pragma once

// The commands that editors run.

#include "cli/subcommand.h"

namespace warpstep::cli {

Subcommand dapCommand();
Subcommand inspectCommand();

}  // namespace warpstep::cli
