#pragma once

#include "cli/subcommand.h"

namespace warpstep::cli {

Subcommand doctorCommand();

}  // namespace warpstep::cli
