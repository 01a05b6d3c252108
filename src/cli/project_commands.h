#pragma once

#include "cli/subcommand.h"

namespace warpstep::cli {

Subcommand newCommand();
Subcommand initCommand();
Subcommand cleanCommand();

}  // namespace warpstep::cli
