#pragma once

#include "ptx/body.h"
#include "ptx/parser/scanner.h"

namespace warpstep::ptx {

/// A floating literal, or an integer expression with C's arithmetic and bitwise operators.
/// The result's kind is Integer, Float32 or Float64.
Operand parseConstant(Scanner& scanner);

/// The "+8" or "-8" that may follow a name; 0 if there is none.
int64_t parseOffset(Scanner& scanner);

/// The bits of a constant where an instruction or variable of `type` uses it.
uint64_t constantBits(const Operand& constant, Type type);

}  // namespace warpstep::ptx
