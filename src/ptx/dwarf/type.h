#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warpstep::ptx::dwarf {

struct Type;

struct Member {
  std::string name;  ///< Empty for an anonymous struct or union; a base has its class's name.
  const Type* type = nullptr;
  uint64_t offset = 0;
  uint8_t bitOffset = 0;  ///< From the least significant bit of the byte at `offset`.
  uint8_t bitSize = 0;    ///< 0 unless it is a bit-field.
  bool isBase = false;
};

struct Enumerator {
  std::string name;  ///< Qualified: "physics::Phase::Gas".
  int64_t value = 0;
};

/// A C++ type. Only a struct's members can lead back to it.
struct Type {
  enum class Kind {
    Void,
    Bool,
    Integer,
    Enum,
    Float,  ///< `float` or `double`.
    Half,
    BFloat16,
    Pointer,
    Reference,
    Array,
    Struct,  ///< A class or a union too.
    Function,
    Typedef,
    Qualified,  ///< `name` is "const" or "volatile".
  };

  Kind kind = Kind::Void;
  std::string name;
  uint64_t size = 0;
  bool isSigned = false;
  /// What it points at, holds, returns, names or qualifies.
  const Type* target = nullptr;
  uint64_t count = 0;           ///< An array's elements; 0 if unknown.
  std::vector<Member> members;  ///< A function's are its parameters.
  std::vector<Enumerator> enumerators;

  /// Without typedefs and qualifiers.
  const Type& plain() const {
    const Type* type = this;
    while (type->kind == Kind::Typedef || type->kind == Kind::Qualified) type = type->target;
    return *type;
  }
};

/// As gdb writes it: "const char *", "int (*)[3]".
std::string spell(const Type& type);

}  // namespace warpstep::ptx::dwarf
