#include "gdb/start_script.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "base/text.h"
#include "gdb/client.h"

namespace warpstep::gdb {
namespace {

bool isShellName(const std::string& name) {
  const auto isAllowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, isAllowed);
}

/// Puts back the variables that gdb, or we for gdb's sake, have changed.
Environment withoutGdbsChanges(Environment environment) {
  for (const char* name : {"SHELL", "DEBUGINFOD_URLS", "LINES", "COLUMNS"}) {
    const char* value = std::getenv(name);
    environment.emplace(name, value != nullptr ? std::optional<std::string>(value) : std::nullopt);
  }
  return environment;
}

}  // namespace

std::string startScript(const Command& program) {
  std::string script;
  if (!program.folder.empty()) {
    if (std::error_code ignored; !fs::is_directory(program.folder, ignored)) {
      throw usageError("the program's working folder does not exist: " + program.folder.string(),
                       "Make it, or name another.");
    }
    script += "cd " + shellQuote(fs::absolute(program.folder).string()) + " || exit\n";
  }
  for (const auto& [name, value] : withoutGdbsChanges(program.environment)) {
    if (!isShellName(name)) {
      throw usageError("gdb cannot pass on an environment variable named `" + name + "`",
                       "Use letters, digits and underscores in its name.");
    }
    script += value ? "export " + name + "=" + shellQuote(*value) + "\n" : "unset " + name + "\n";
  }
  script += "exec";
  for (const std::string& argument : program.arguments) script += " " + shellQuote(argument);
  for (int stream = 0; stream < 3; ++stream) {
    script += fmt::format(" {0}{2}&{1} {1}{2}&-", stream, Client::kProgramDescriptors.at(stream),
                          stream == 0 ? '<' : '>');
  }
  return script + "\n";
}

}  // namespace warpstep::gdb
