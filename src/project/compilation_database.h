#pragma once

#include <vector>

#include "project/compile_commands.h"
#include "wrapper/journal.h"
#include "wrapper/orders.h"

namespace warpstep::project {

/// The entries of a compile_commands.json. Throws Error that names the file.
std::vector<CompileCommand> readCompilationDatabase(const fs::path& file);

/// One command for each source that the journal's entries compile.
std::vector<CompileCommand> commandsIn(const std::vector<wrapper::JournalEntry>& journal,
                                       const wrapper::Orders& orders);

/// Leads a command from the mirror back to the user's files. Generated headers stay within reach.
CompileCommand withUsersPaths(const CompileCommand& command, const wrapper::Orders& orders);

}  // namespace warpstep::project
