#pragma once

#include <array>
#include <cstdint>

#include "debug/expression/scalar.h"

namespace warpstep::debug::expression {

enum class Operation : uint8_t {
  // These designate an object.
  Variable,  ///< `value` is its handle.
  Part,      ///< At the offset `value` in the operand.
  Dereference,
  Assign,    ///< The second operand has the first's type.
  Choose,    ///< `?:`
  Sequence,  ///< `,`
  // These give a scalar. The operands of arithmetic have one type.
  Constant,
  Previous,    ///< What the target of the enclosing Assign holds.
  PostAssign,  ///< Like Assign, but gives the previous value.
  Address,
  Convert,
  Call,  ///< `value` is the index of a MathFunction.
  Negate,
  Absolute,  ///< This and the next two are for integers.
  Minimum,
  Maximum,
  And,
  Or,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
};

/// A typed expression in which every conversion is explicit.
struct Node {
  Operation operation = Operation::Constant;
  const Type* type = nullptr;
  std::array<const Node*, 3> operands{};
  Scalar value = 0;
  uint8_t bitOffset = 0;
  uint8_t bitSize = 0;
};

}  // namespace warpstep::debug::expression
