#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ptx/module.h"

namespace warpstep::vgpu {

/// One PTX instruction: `function->body().instructions[instruction]`.
struct CodePoint {
  const ptx::Function* function = nullptr;
  uint32_t instruction = 0;

  bool operator==(const CodePoint&) const = default;
};

/// A CodePoint in the user's terms. It stays valid when the program is unloaded.
struct SourcePlace {
  std::string function;  ///< Demangled, without parameters.
  std::string file;      ///< As the compiler named it; empty without line information.
  uint32_t line = 0;
  uint32_t column = 0;
};

SourcePlace sourceOf(CodePoint point);

/// Where the compiler inlined the instruction's function, each call follows, innermost first.
std::vector<SourcePlace> sourcesOf(CodePoint point);

}  // namespace warpstep::vgpu
