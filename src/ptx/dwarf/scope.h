#pragma once

// Functions and their variables. Places in code are PTX labels, files are `.file` numbers.

#include <cstdint>
#include <string>
#include <vector>

#include "ptx/dwarf/type.h"

namespace warpstep::ptx::dwarf {

struct Location {
  enum class Kind {
    Nowhere,     ///< The compiler kept no value, or described it in a way that is not known here.
    Register,    ///< In the register `name`.
    AtRegister,  ///< In memory, `value` bytes past the address in the register `name`.
    AtSymbol,    ///< In memory, `value` bytes into the PTX variable or parameter `name`.
    Constant,    ///< `value` has its bits.
  };

  Kind kind = Kind::Nowhere;
  std::string name;
  int64_t value = 0;

  bool operator==(const Location&) const = default;
};

/// Ranges follow the order of the text, not of execution.
struct LocationRange {
  std::string begin;
  std::string end;
  Location location;
};

/// NVIDIA's numbers for DW_AT_address_class.
enum class AddressClass {
  None = 0,
  Constant = 4,
  Global = 5,
  Local = 6,
  Parameter = 7,
  Shared = 8
};

struct Variable {
  std::string name;  ///< Qualified, outside functions.
  const Type* type = nullptr;
  int file = 0;
  int line = 0;  ///< 0 for what the compiler made up, `this` included.
  bool isParameter = false;
  AddressClass addressClass = AddressClass::None;
  Location location;  ///< Holds throughout the scope, unless there are `ranges`.
  std::vector<LocationRange> ranges;
};

/// A function's body, an inlined call, or a block in braces.
struct Scope {
  std::string symbol;  ///< The function's; empty for a block.
  int file = 0;        ///< Of the function's signature.
  int line = 0;
  int callFile = 0;  ///< Of an inlined call.
  int callLine = 0;
  std::string begin;
  std::string end;
  std::vector<Variable> variables;  ///< In the order of their declarations.
  std::vector<Scope> children;
};

}  // namespace warpstep::ptx::dwarf
