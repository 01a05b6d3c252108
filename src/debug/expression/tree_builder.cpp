#include "debug/expression/tree_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "debug/expression/math_functions.h"

namespace warpstep::debug::expression {
namespace {

using Kind = Type::Kind;

Operation binaryOperation(std::string_view sign) {
  using enum Operation;
  static const std::map<std::string_view, Operation> kOperations = {
      {"&&", And},         {"||", Or},        {"+", Add},
      {"-", Subtract},     {"*", Multiply},   {"/", Divide},
      {"%", Remainder},    {"<<", ShiftLeft}, {">>", ShiftRight},
      {"&", BitAnd},       {"|", BitOr},      {"^", BitXor},
      {"==", Equal},       {"!=", NotEqual},  {"<", Less},
      {"<=", LessOrEqual}, {">", Greater},    {">=", GreaterOrEqual}};
  return kOperations.at(sign);
}

bool isComparison(Operation operation) {
  return operation >= Operation::Equal;
}

bool needsIntegers(Operation operation) {
  return operation >= Operation::Remainder && operation <= Operation::BitXor;
}

bool isObject(const Node* node) {
  return node->operation <= Operation::Dereference;
}

Error misfit(std::string_view sign, const Node* operand) {
  return usageError(fmt::format("`{}` cannot be applied to `{}`", sign, spell(*operand->type)));
}

Error misfit(std::string_view sign, const Node* left, const Node* right) {
  return usageError(fmt::format("`{}` cannot be applied to `{}` and `{}`", sign, spell(*left->type),
                                spell(*right->type)));
}

/// A bit-field that an `int` holds is promoted to one.
const Type& typeInArithmetic(const Node* node) {
  return node->bitSize > 0 && node->bitSize < 32 ? intType() : *node->type;
}

bool isSameType(const Type& left, const Type& right) {
  return left.size == right.size && spell(left.plain()) == spell(right.plain());
}

std::string listMembers(const Type& type) {
  std::vector<std::string> names;
  for (const Member& member : type.plain().members) {
    if (!member.name.empty()) names.push_back(member.name);
  }
  return names.empty() ? "" : "It has " + join(names, ", ") + ".";
}

void requireArguments(std::string_view function, std::span<const Node* const> arguments,
                      size_t count) {
  if (arguments.size() != count) {
    throw usageError(
        fmt::format("`{}` takes {}", function, count == 1 ? "one argument" : "two arguments"));
  }
  for (const Node* argument : arguments) {
    if (!isArithmetic(*argument->type)) throw misfit(function, argument);
  }
}

}  // namespace

const Node* TreeBuilder::constant(const Type& type, Scalar value) {
  return add({.operation = Operation::Constant, .type = &type, .value = value});
}

const Node* TreeBuilder::symbol(const Symbol& symbol) {
  if (symbol.enumerator) return constant(*symbol.type, decode(*symbol.type, *symbol.enumerator));
  return followReference(
      add({.operation = Operation::Variable, .type = symbol.type, .value = symbol.handle}));
}

const Node* TreeBuilder::followReference(const Node* node) {
  if (!hasKind(*node->type, Kind::Reference)) return node;
  return add({Operation::Dereference, node->type->plain().target, {node}});
}

const Node* TreeBuilder::decay(const Node* node) {
  if (!hasKind(*node->type, Kind::Array)) return node;
  return add({Operation::Address, &tree_.types.pointerTo(*node->type->plain().target), {node}});
}

const Node* TreeBuilder::converted(const Node* node, const Type& type) {
  const Type& from = node->type->plain();
  const Type& to = type.plain();
  if (from.kind == to.kind && from.size == to.size && from.isSigned == to.isSigned) return node;
  if (node->operation == Operation::Constant) return constant(type, convert(node->value, from, to));
  return add({Operation::Convert, &type, {node}});
}

const Node* TreeBuilder::toBool(const Node* operand) {
  operand = decay(operand);
  if (!isScalar(*operand->type)) {
    throw usageError(fmt::format("a `{}` is neither true nor false", spell(*operand->type)));
  }
  return converted(operand, boolType());
}

const Node* TreeBuilder::dereference(const Node* pointer) {
  pointer = decay(pointer);
  if (!isPointer(*pointer->type)) throw misfit("*", pointer);
  const Type* target = pointer->type->plain().target;
  if (hasKind(*target, Kind::Void) || hasKind(*target, Kind::Function)) {
    throw usageError(fmt::format("a `{}` points at no value", spell(*pointer->type)),
                     "Cast it first, as in *(float*)pointer.");
  }
  return add({Operation::Dereference, target, {pointer}});
}

const Node* TreeBuilder::member(const Node* object, std::string_view name) {
  if (isPointer(*object->type) || hasKind(*object->type, Kind::Array)) object = dereference(object);
  const std::optional<Member> found = findMember(*object->type, name);
  if (!found) {
    throw usageError(fmt::format("`{}` has no member `{}`", spell(*object->type), name),
                     listMembers(*object->type));
  }
  return followReference(add(
      {Operation::Part, found->type, {object}, found->offset, found->bitOffset, found->bitSize}));
}

const Node* TreeBuilder::index(const Node* array, const Node* index) {
  if (hasKind(*array->type, Kind::Struct)) {
    throw usageError(fmt::format("`{}`'s operator[] cannot be called", spell(*array->type)),
                     "Index one of its members. " + listMembers(*array->type));
  }
  array = decay(array);
  index = decay(index);
  const bool fits = (isPointer(*array->type) && isIntegral(*index->type)) ||
                    (isIntegral(*array->type) && isPointer(*index->type));
  if (!fits) throw misfit("[]", array, index);
  return dereference(binary("+", array, index));
}

const Node* TreeBuilder::repeat(const Node* first, uint64_t count) {
  if (!isObject(first)) {
    throw usageError("`@` needs an element in memory on its left", "Write *pointer@10 or a[i]@10.");
  }
  const Node* address = unary("&", first);
  return add({Operation::Dereference, &tree_.types.arrayOf(*first->type, count), {address}});
}

const Node* TreeBuilder::cast(const Type& type, const Node* operand) {
  if (hasKind(type, Kind::Struct) && hasKind(*operand->type, Kind::Struct)) {
    if (isSameType(type, *operand->type)) return operand;
    const std::optional<Member> base = findMember(*operand->type, type.plain().name);
    if (base && base->isBase) return add({Operation::Part, &type, {operand}, base->offset});
  }
  operand = decay(operand);
  const Type& from = *operand->type;
  const bool mixesPointerAndFloat =
      (isPointer(type) && isFloating(from)) || (isFloating(type) && isPointer(from));
  if (!isScalar(type) || !isScalar(from) || mixesPointerAndFloat) {
    throw usageError(fmt::format("`{}` cannot be converted to `{}`", spell(from), spell(type)));
  }
  if (isPointer(type) && isPointer(from) && hasKind(*type.plain().target, Kind::Struct)) {
    const std::optional<Member> base =
        findMember(*from.plain().target, type.plain().target->plain().name);
    if (base && base->isBase) {
      return add({Operation::Add, &type, {operand, constant(longType(), base->offset)}});
    }
  }
  return add({Operation::Convert, &type, {operand}});
}

const Node* TreeBuilder::call(std::string_view function, std::span<const Node* const> arguments) {
  if (function.starts_with("std::")) function.remove_prefix(5);
  const bool isAbs = function == "abs" || function == "labs" || function == "llabs";
  if (!isAbs && function != "min" && function != "max") return callMath(function, arguments);
  requireArguments(function, arguments, isAbs ? 1 : 2);
  const Type& type = commonType(*arguments.front()->type, *arguments.back()->type);
  if (isFloating(type)) return callMath(isAbs ? "fabs" : "f" + std::string(function), arguments);
  const Operation operation = isAbs               ? Operation::Absolute
                              : function == "min" ? Operation::Minimum
                                                  : Operation::Maximum;
  const Node* first = converted(arguments.front(), type);
  return add({operation, &type, {first, isAbs ? nullptr : converted(arguments.back(), type)}});
}

const Node* TreeBuilder::callMath(std::string_view function,
                                  std::span<const Node* const> arguments) {
  const std::span<const MathFunction> all = mathFunctions();
  const auto found = std::ranges::find_if(all, [&](const MathFunction& one) {
    return function == one.name || function == std::string(one.name) + 'f';
  });
  if (found == all.end()) {
    throw usageError(
        fmt::format("`{}` cannot be called: a kernel's expressions call no code", function),
        "Write out what it computes. abs, min, max, isnan, sqrtf and their kin work.");
  }
  requireArguments(function, arguments, found->arity);
  const Type& common = commonType(*arguments.front()->type, *arguments.back()->type);
  const Type& type = function != found->name ? floatType()
                     : isFloating(common)    ? common
                                             : doubleType();
  Node node{.operation = Operation::Call,
            .type = found->isTest ? &boolType() : &type,
            .value = static_cast<Scalar>(found - all.begin())};
  for (size_t at = 0; at < arguments.size(); ++at)
    node.operands.at(at) = converted(arguments[at], type);
  return add(node);
}

const Node* TreeBuilder::unary(std::string_view sign, const Node* operand) {
  if (sign == "*") return dereference(operand);
  if (sign == "!") return binary("==", toBool(operand), constant(intType(), 0));
  if (sign == "&") {
    if (!isObject(operand)) throw usageError("`&` needs a variable or something in memory");
    return add({Operation::Address, &tree_.types.pointerTo(*operand->type), {operand}});
  }
  const bool fits = sign == "~" ? isIntegral(*operand->type) : isArithmetic(*operand->type);
  if (!fits) throw misfit(sign, operand);
  const Type& type = promoted(typeInArithmetic(operand));
  if (sign == "+") return cast(type, operand);
  if (sign == "~") return binary("^", operand, constant(type, decode(type, ~uint64_t{0})));
  return add({Operation::Negate, &type, {converted(operand, type)}});
}

const Node* TreeBuilder::binary(std::string_view sign, const Node* left, const Node* right) {
  const Operation operation = binaryOperation(sign);
  if (operation == Operation::And || operation == Operation::Or) {
    return add({operation, &boolType(), {toBool(left), toBool(right)}});
  }
  left = decay(left);
  right = decay(right);
  if (isPointer(*left->type) || isPointer(*right->type)) {
    return pointerArithmetic(sign, operation, left, right);
  }
  const auto fits = needsIntegers(operation) ? isIntegral : isArithmetic;
  if (!fits(*left->type) || !fits(*right->type)) throw misfit(sign, left, right);
  if (operation == Operation::ShiftLeft || operation == Operation::ShiftRight) {
    const Type& type = promoted(typeInArithmetic(left));
    return add({operation, &type, {converted(left, type), right}});
  }
  const Type& type = commonType(typeInArithmetic(left), typeInArithmetic(right));
  return add({operation,
              isComparison(operation) ? &boolType() : &type,
              {converted(left, type), converted(right, type)}});
}

const Node* TreeBuilder::pointerArithmetic(std::string_view sign, Operation operation,
                                           const Node* left, const Node* right) {
  const auto isAddress = [](const Node* node) {
    return isPointer(*node->type) || isIntegral(*node->type);
  };
  if (!isAddress(left) || !isAddress(right)) throw misfit(sign, left, right);
  if (isComparison(operation)) {
    return binary(sign, converted(left, sizeType()), converted(right, sizeType()));
  }
  if (operation == Operation::Add && !isPointer(*left->type)) std::swap(left, right);
  const bool fits = operation == Operation::Add
                        ? !isPointer(*right->type)
                        : operation == Operation::Subtract && isPointer(*left->type);
  if (!fits) throw misfit(sign, left, right);
  const Node* stride =
      constant(longType(), std::max<uint64_t>(left->type->plain().target->size, 1));
  if (isPointer(*right->type)) {
    return binary("/", add({operation, &longType(), {converted(left, longType()), right}}), stride);
  }
  return add({operation, left->type, {left, binary("*", converted(right, longType()), stride)}});
}

const Node* TreeBuilder::assign(std::string_view sign, const Node* target, const Node* value) {
  if (!isObject(target)) throw usageError("only a variable or memory can be assigned to");
  if (sign != "=") {
    if (!isScalar(*target->type)) throw misfit(sign, target, value);
    const Node* previous =
        add({.operation = Operation::Previous, .type = target->type, .bitSize = target->bitSize});
    value = binary(sign.substr(0, sign.size() - 1), previous, value);
  }
  return add({Operation::Assign, target->type, {target, cast(*target->type, value)}});
}

const Node* TreeBuilder::increment(std::string_view sign, const Node* target, bool isPostfix) {
  const Node* assignment = assign(sign == "++" ? "+=" : "-=", target, constant(intType(), 1));
  if (!isPostfix) return assignment;
  return add({Operation::PostAssign, assignment->type, assignment->operands});
}

const Node* TreeBuilder::choose(const Node* condition, const Node* ifTrue, const Node* ifFalse) {
  ifTrue = decay(ifTrue);
  ifFalse = decay(ifFalse);
  const Type* type = isPointer(*ifFalse->type) ? ifFalse->type : ifTrue->type;
  if (isArithmetic(*ifTrue->type) && isArithmetic(*ifFalse->type) &&
      !isSameType(*ifTrue->type, *ifFalse->type)) {
    type = &commonType(*ifTrue->type, *ifFalse->type);
  }
  return add(
      {Operation::Choose, type, {toBool(condition), cast(*type, ifTrue), cast(*type, ifFalse)}});
}

const Node* TreeBuilder::sequence(const Node* first, const Node* second) {
  return add({Operation::Sequence, second->type, {first, second}});
}

}  // namespace warpstep::debug::expression
