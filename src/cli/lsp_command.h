#pragma once

#include "cli/subcommand.h"

namespace warpstep::cli {

Subcommand lspCommand();

/// `--clangd`, for each command that reads sources.
Parameter clangdParameter(std::string& program);

}  // namespace warpstep::cli
