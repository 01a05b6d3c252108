#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ptx/types.h"

namespace warpstep::ptx {

/// Who else may name a variable or function when modules are linked.
enum class Linkage : uint8_t { Internal, Visible, Weak, Extern };

/// Part of an initialiser that holds (part of) the address of a variable or function.
struct Relocation {
  uint64_t offset = 0;  ///< Into the variable.
  std::string_view symbol;
  int64_t addend = 0;
  uint8_t size = 8;       ///< How many bytes of the address go there,
  uint8_t firstByte = 0;  ///< starting with this one.
};

/// A variable in memory, or a parameter. Its texts point into its Module.
struct Variable {
  std::string_view name;
  Space space = Space::Global;
  Type type = Type::B8;  ///< Of one element.
  Linkage linkage = Linkage::Internal;
  uint64_t size = 0;  ///< 0 for an array of unknown size, such as dynamic shared memory.
  uint32_t alignment = 1;
  bool isManaged = false;
  std::vector<uint8_t> initialBytes;  ///< May be shorter than `size`; the rest is zero.
  std::vector<Relocation> relocations;
};

}  // namespace warpstep::ptx
