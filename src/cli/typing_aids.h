#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/subcommand.h"

namespace warpstep::cli {

/// `warpstep completion SHELL`. `commands` gives all of warpstep's, this one too.
Subcommand completionCommand(std::function<std::vector<Subcommand>()> commands);

/// Throws a usage error, with what was likely meant, if `words` name an unknown command or option.
void rejectUnknownWords(const std::vector<std::string>& words,
                        const std::vector<Subcommand>& commands);

}  // namespace warpstep::cli
