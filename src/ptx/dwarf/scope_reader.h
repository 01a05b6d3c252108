#pragma once

#include "ptx/dwarf/die.h"
#include "ptx/dwarf/image.h"
#include "ptx/dwarf/scope.h"
#include "ptx/dwarf/type_reader.h"

namespace warpstep::ptx::dwarf {

/// Turns the entries of functions and variables into plain structures.
class ScopeReader {
 public:
  ScopeReader(const Image& image, TypeReader& types) : image_(image), types_(types) {}

  /// Throws Error if scopes nest more than 1000 deep.
  Scope readScope(const Die& die, int depth = 0);
  Variable readVariable(const Die& die);

 private:
  void readLocations(const Die& die, Variable& variable) const;
  Location decode(const Dwarf_Op* operations, size_t count) const;

  const Image& image_;
  TypeReader& types_;
};

}  // namespace warpstep::ptx::dwarf
