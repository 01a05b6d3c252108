#pragma once

// The parsed code of one function. Every text points into its Module.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/variable.h"

namespace warpstep::ptx {

/// What a `.loc` says. `file` is a key of `Module::files()`; line 0 means no source.
struct Location {
  uint32_t file = 0;
  uint32_t line = 0;
  uint32_t column = 0;

  bool operator==(const Location&) const = default;
};

/// A `.loc` directive, which holds until the next one.
struct LineEntry {
  uint32_t instruction = 0;  ///< The first that follows it; may be one past the last.
  Location location;
  Location inlinedAt;                ///< The call, where the code was inlined; else line 0.
  std::string_view inlinedFunction;  ///< A label in `.debug_str`, with any "+offset".
};

struct Operand {
  enum class Kind : uint8_t {
    Register,  ///< `index` counts through `Body::registers`.
    Variable,  ///< `Body::variables[index]`, plus `value` bytes.
    Label,     ///< `index` is an instruction's.
    Symbol,    ///< `name` plus `value` bytes: a parameter, special register or module-level name.
    Integer,   ///< `value`
    Float32,   ///< `value` holds the bits.
    Float64,   ///< `value` holds the bits.
    Address,   ///< `[parts[0] + value]`; a texture's has its coordinates as further parts.
    Vector,    ///< `{parts…}`
    List,      ///< `(parts…)`
    Pair,      ///< `parts[0]|parts[1]`
    Sink,      ///< `_`
  };

  Kind kind = Kind::Sink;
  bool negated = false;  ///< `!p`, or `-r` in a video instruction.
  uint32_t index = 0;
  int64_t value = 0;
  std::string_view name;  ///< As written, for every kind that has one.
  std::vector<Operand> parts;
};

struct Instruction {
  std::string_view opcode;  ///< With its modifiers: "ld.param.u64".
  std::string_view text;    ///< All of it, without the semicolon. May span lines.
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  bool isMalformed = false;  ///< Its operands could not be read.
  Location location;
  Location inlinedAt;
};

/// `.reg .b32 %r<41>` declares 41 registers, `%r0` to `%r40`; `.reg .b64 %SP` declares one.
struct RegisterDeclaration {
  std::string_view name;
  Type type = Type::B32;
  uint32_t first = 0;  ///< The index of its first register in the function.
  uint32_t count = 1;
  bool isNumbered = false;
};

struct Body {
  std::vector<Instruction> instructions;
  /// Of all scopes, in the order of the text.
  std::vector<RegisterDeclaration> registers;
  /// Local and shared variables and the parameters of calls, of all scopes.
  std::vector<Variable> variables;
  /// The instruction that follows each label; may be one past the last. Where nested scopes
  /// repeat a name, the first.
  std::unordered_map<std::string_view, uint32_t> labels;
  /// The instructions that each `.branchtargets` list names.
  std::unordered_map<std::string_view, std::vector<uint32_t>> branchTargets;
  std::vector<LineEntry> lines;

  uint32_t registerCount() const;
  /// The index of "%r12". Where nested scopes repeat a name, the first.
  std::optional<uint32_t> findRegister(std::string_view name) const;
  const RegisterDeclaration& declarationOf(uint32_t registerIndex) const;
  std::string registerName(uint32_t registerIndex) const;
};

}  // namespace warpstep::ptx
