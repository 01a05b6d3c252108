#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ptx/dwarf/type.h"

namespace warpstep::debug {

class FunctionMap;

/// A statement such as `bool inside = x < width;` or `found = a == b;`.
struct TruthValue {
  std::string name;
  const ptx::dwarf::Type* declaredType = nullptr;  ///< Null if it only assigns.
  int lastLine = 0;                                ///< Of a declaration's scope.
  uint32_t instruction = 0;                        ///< It writes the value
  uint32_t registerIndex = 0;                      ///< to this register.
};

/// nvcc leaves a variable out of the debug information, or keeps its old value there, when it is
/// given the result of a comparison. The statement's code and the start of its text make up for
/// that.
std::vector<TruthValue> findTruthValues(const FunctionMap& function);

}  // namespace warpstep::debug
