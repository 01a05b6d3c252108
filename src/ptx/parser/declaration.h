#pragma once

#include <vector>

#include "ptx/parser/scanner.h"
#include "ptx/variable.h"

namespace warpstep::ptx {

/// What stands between a state space and the declared names, such as ".align 8 .v2 .f32".
struct DeclaredType {
  Type type = Type::B8;
  uint32_t vectorLength = 1;
  uint32_t alignment = 0;
  bool isManaged = false;
};

DeclaredType parseDeclaredType(Scanner& scanner);

/// One name with its dimensions and initialiser.
Variable parseDeclarator(Scanner& scanner, Space space, const DeclaredType& declared);

/// All that follows the state space, up to and including the semicolon.
std::vector<Variable> parseVariables(Scanner& scanner, Space space);

}  // namespace warpstep::ptx
