#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "debug/expression/context.h"
#include "debug/expression/scalar.h"

namespace warpstep::debug::expression {

/// A value in a thread, or a computed one. Reading and writing throw Unavailable at bad addresses.
struct Object {
  const Type* type = nullptr;
  Storage storage;
  uint64_t offset = 0;  ///< Into the storage.
  uint8_t bitOffset = 0;
  uint8_t bitSize = 0;
  std::optional<size_t> variable;  ///< The handle of the variable that it is part of.

  static Object at(const Type& type, uint64_t address) { return {&type, {.address = address}}; }
  static Object holding(const Type& type, Scalar value);

  /// Throws Error if it has none.
  uint64_t address() const;
  Object part(const Member& member) const;
  Object element(uint64_t index) const;

  /// For scalars and references.
  Scalar load(const Machine& machine) const;
  void store(const Machine& machine, Scalar value) const;

  void read(const Machine& machine, std::span<std::byte> into) const;
  void write(const Machine& machine, std::span<const std::byte> bytes) const;
};

}  // namespace warpstep::debug::expression
