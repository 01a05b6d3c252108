#pragma once

#include <utility>
#include <vector>

#include "ptx/module.h"
#include "ptx/parser/scanner.h"

namespace warpstep::ptx {

/// Fills a Module from its text.
class ModuleParser {
 public:
  explicit ModuleParser(Module& module) : module_(module), scanner_(module, module.text()) {}

  void parse();

 private:
  void parseDirective(std::string_view word);
  void parseVersion();
  void parseTarget();
  void parseFile();
  void parseSection();
  void parseDeclaration(std::string_view word);
  void parseFunction(Linkage linkage, bool isKernel);
  std::vector<Variable> parseParameters();
  LaunchBounds parseBounds();
  void addVariable(Variable variable);

  Module& module_;
  Scanner scanner_;
  std::vector<std::pair<std::string_view, std::string_view>> aliases_;
};

}  // namespace warpstep::ptx
