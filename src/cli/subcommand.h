#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace warpstep::cli {

/// A flag, an option with a value, a repeatable option or a positional argument, by the type of
/// the variable that receives it.
struct Parameter {
  std::string names;  ///< "--device", "-o,--output", or "TARGET" for a positional one.
  std::variant<bool*, std::string*, std::vector<std::string>*> value;
  std::string help;
  std::string valueName;
};

/// One of warpstep's commands. Only main.cpp knows the library that parses command lines.
struct Subcommand {
  std::string name;
  std::string summary;
  std::string examples;
  std::vector<Parameter> parameters;
  bool takesProgramArguments = false;
  /// Gets what follows `--` and returns the exit status. It keeps the parameters' variables alive.
  std::function<int(const std::vector<std::string>& programArguments)> run;
};

}  // namespace warpstep::cli
