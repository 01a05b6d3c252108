#pragma once

#include "cli/subcommand.h"

namespace warpstep::cli {

Subcommand runCommand();

}  // namespace warpstep::cli
