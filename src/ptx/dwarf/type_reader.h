#pragma once

#include <deque>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ptx/dwarf/die.h"
#include "ptx/dwarf/type.h"

namespace warpstep::ptx::dwarf {

/// Turns entries into Types, once each, and owns them.
class TypeReader {
 public:
  /// With everything that it refers to. No entry means `void`. Throws Error if pointers, arrays
  /// and typedefs nest more than 100 deep.
  const Type& read(const std::optional<Die>& die);

  /// The source's name for a type's entry.
  static std::string nameOf(const Die& die);

 private:
  const Type& readNested(const std::optional<Die>& die, int depth);
  Type describe(const Die& die, int depth);
  Type describeArray(const Die& die, const Type& element);
  Member readMember(const Die& die);

  Type void_{.name = "void"};
  std::deque<Type> types_;
  std::unordered_map<uint64_t, const Type*> byOffset_;
  /// Members are read last, as they may refer to their struct.
  std::vector<std::pair<Type*, Die>> withoutMembers_;
};

}  // namespace warpstep::ptx::dwarf
