#include "debug/expression/evaluator.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "debug/expression/math_functions.h"
#include "debug/expression/types.h"

namespace warpstep::debug::expression {
namespace {

using enum Operation;

constexpr uint64_t kMaxAssignedBytes = 1 << 20;

template <typename Number>
bool compare(Operation operation, Number left, Number right) {
  switch (operation) {
    case Equal:
      return left == right;
    case NotEqual:
      return left != right;
    case Less:
      return left < right;
    case LessOrEqual:
      return left <= right;
    case Greater:
      return left > right;
    default:
      return left >= right;
  }
}

double combineReals(Operation operation, double left, double right) {
  switch (operation) {
    case Add:
      return left + right;
    case Subtract:
      return left - right;
    case Multiply:
      return left * right;
    default:
      return left / right;
  }
}

Scalar divide(Operation operation, Scalar left, Scalar right, bool isSigned) {
  if (right == 0) throw Unavailable("division by zero", "division by zero");
  if (!isSigned) return operation == Divide ? left / right : left % right;
  const auto dividend = static_cast<int64_t>(left);
  const auto divisor = static_cast<int64_t>(right);
  // The host would trap on the smallest integer divided by -1.
  if (divisor == -1) return operation == Divide ? -left : 0;
  return operation == Divide ? dividend / divisor : dividend % divisor;
}

/// Overflow wraps round and long shifts push everything out, as on the GPU.
Scalar combineIntegers(Operation operation, Scalar left, Scalar right, bool isSigned) {
  const auto signedLeft = static_cast<int64_t>(left);
  const auto signedRight = static_cast<int64_t>(right);
  switch (operation) {
    case Add:
      return left + right;
    case Subtract:
      return left - right;
    case Multiply:
      return left * right;
    case Divide:
    case Remainder:
      return divide(operation, left, right, isSigned);
    case ShiftLeft:
      return right < 64 ? left << right : 0;
    case ShiftRight:
      if (isSigned) return signedLeft >> std::min<Scalar>(right, 63);
      return right < 64 ? left >> right : 0;
    case BitAnd:
      return left & right;
    case BitOr:
      return left | right;
    case BitXor:
      return left ^ right;
    case Minimum:
    case Maximum:
      return (isSigned ? signedLeft < signedRight : left < right) == (operation == Minimum) ? left
                                                                                            : right;
    default:
      return isSigned ? compare(operation, signedLeft, signedRight)
                      : compare(operation, left, right);
  }
}

Scalar negate(const Type& type, Scalar value) {
  return isFloating(type) ? fromDouble(-toDouble(value)) : decode(type, -value);
}

}  // namespace

Scalar combine(const Node& node, Scalar left, Scalar right) {
  const Type& type = node.operands[0]->type->plain();
  if (type.kind != Type::Kind::Float) {
    return decode(*node.type, combineIntegers(node.operation, left, right, type.isSigned));
  }
  if (node.operation >= Equal) return compare(node.operation, toDouble(left), toDouble(right));
  // A double has enough bits that rounding twice gives the float result.
  const double result = combineReals(node.operation, toDouble(left), toDouble(right));
  return fromDouble(type.size == 4 ? static_cast<float>(result) : result);
}

std::optional<Scalar> constantOf(const Node& node) {
  if (node.operation == Constant) return node.value;
  if (node.operation != Convert && node.operation != Negate) return std::nullopt;
  const Node& operand = *node.operands[0];
  const std::optional<Scalar> value = constantOf(operand);
  if (!value) return std::nullopt;
  if (node.operation == Convert) return convert(*value, *operand.type, *node.type);
  return isFloating(*node.type) ? fromDouble(-toDouble(*value)) : decode(*node.type, -*value);
}

Scalar callMath(const Node& node, Scalar first, Scalar second) {
  const double result = mathFunctions()[node.value].compute(toDouble(first), toDouble(second));
  return convert(fromDouble(result), doubleType(), *node.type);
}

Object Evaluator::locate(const Node& node) {
  const auto [first, second, third] = node.operands;
  switch (node.operation) {
    case Variable:
      return {.type = node.type, .storage = machine_.locate(node.value), .variable = node.value};
    case Part: {
      Object object = locate(*first);
      object.type = node.type;
      object.offset += node.value;
      object.bitOffset = node.bitOffset;
      object.bitSize = node.bitSize;
      return object;
    }
    case Dereference:
      return Object::at(*node.type, compute(*first));
    case Assign:
    case PostAssign:
      return assign(node);
    case Choose:
      return locate(compute(*first) != 0 ? *second : *third);
    case Sequence:
      locate(*first);
      return locate(*second);
    default:
      return Object::holding(*node.type, compute(node));
  }
}

Scalar Evaluator::compute(const Node& node) {
  const auto [first, second, third] = node.operands;
  switch (node.operation) {
    case Variable:
    case Part:
    case Dereference:
    case Assign:
    case PostAssign:
    case Choose:
    case Sequence:
      return locate(node).load(machine_);
    case Constant:
      return node.value;
    case Previous:
      return assignedTo_->load(machine_);
    case Address:
      return locate(*first).address();
    case Convert:
      return convert(compute(*first), *first->type, *node.type);
    case Call: {
      const Scalar argument = compute(*first);
      return callMath(node, argument, second != nullptr ? compute(*second) : 0);
    }
    case Negate:
      return negate(*node.type, compute(*first));
    case Absolute: {
      const Scalar value = compute(*first);
      const bool isNegative = node.type->isSigned && static_cast<int64_t>(value) < 0;
      return isNegative ? negate(*node.type, value) : value;
    }
    case And:
      return compute(*first) != 0 && compute(*second) != 0;
    case Or:
      return compute(*first) != 0 || compute(*second) != 0;
    default: {
      const Scalar left = compute(*first);
      return combine(node, left, compute(*second));
    }
  }
}

Object Evaluator::assign(const Node& node) {
  const Object target = locate(*node.operands[0]);
  if (!isScalar(*node.type)) {
    if (node.type->size > kMaxAssignedBytes) throw usageError("that value is too large to assign");
    std::vector<std::byte> bytes(node.type->size);
    locate(*node.operands[1]).read(machine_, bytes);
    target.write(machine_, bytes);
    return target;
  }
  const Scalar previous = node.operation == PostAssign ? target.load(machine_) : 0;
  const Object* outer = std::exchange(assignedTo_, &target);
  Scalar value = compute(*node.operands[1]);
  assignedTo_ = outer;
  target.store(machine_, value);
  if (target.bitSize != 0) value = extend(value, target.bitSize, node.type->plain().isSigned);
  return Object::holding(*node.type, node.operation == PostAssign ? previous : value);
}

}  // namespace warpstep::debug::expression
