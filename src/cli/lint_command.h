#pragma once

#include "cli/subcommand.h"

namespace warpstep::cli {

Subcommand lintCommand();

}  // namespace warpstep::cli
