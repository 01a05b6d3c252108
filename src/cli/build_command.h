#pragma once

#include "cli/subcommand.h"

namespace warpstep::cli {

Subcommand buildCommand();

}  // namespace warpstep::cli
