#pragma once

#include "cli/subcommand.h"

namespace warpstep::cli {

Subcommand debugCommand();

}  // namespace warpstep::cli
