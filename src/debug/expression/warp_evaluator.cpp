// Types are looked at once, when a step is chosen. Steps are plain loops over all lanes, which the
// compiler vectorises; lanes that were not asked for get anything.

#include "debug/expression/warp_evaluator.h"

#include <bit>
#include <cmath>
#include <functional>
#include <vector>

#include "debug/expression/evaluator.h"
#include "debug/expression/math_functions.h"
#include "debug/expression/types.h"

namespace warpstep::debug::expression {

struct WarpStep {
  using Run = void (*)(const WarpStep&, WarpMachine&, uint32_t lanes, LaneScalars& result);

  void operator()(WarpMachine& warp, uint32_t lanes, LaneScalars& result) const {
    run(*this, warp, lanes, result);
  }

  const Node* node = nullptr;
  Run run = nullptr;
  std::vector<WarpStep> operands;
  size_t handle = 0;    ///< Of the variable that it reads.
  uint64_t offset = 0;  ///< In that variable, or from the address in the first operand.
  size_t size = 0;      ///< Of the result.
  Scalar mask = 0;      ///< The result's bits.
  Scalar sign = 0;      ///< The one among them that is its sign, if any.
};

namespace {

using enum Operation;
using Run = WarpStep::Run;

template <Run Body>
[[gnu::flatten, gnu::target("avx2,bmi,bmi2")]] void withAvx2(const WarpStep& step,
                                                             WarpMachine& warp, uint32_t lanes,
                                                             LaneScalars& result) {
  Body(step, warp, lanes, result);
}

template <Run Body>
Run fastest() {
  return hasAvx2() ? withAvx2<Body> : Body;
}

template <typename Compute>
void fillAll(LaneScalars& result, const Compute& compute) {
  for (size_t lane = 0; lane < kWarpSize; ++lane) result[lane] = compute(lane);
}

template <typename Compute>
void fillSome(LaneScalars& result, uint32_t lanes, const Compute& compute) {
  for (; lanes != 0; lanes &= lanes - 1) {
    result[std::countr_zero(lanes)] = compute(std::countr_zero(lanes));
  }
}

uint32_t trueLanes(const LaneScalars& values) {
  Scalar lanes = 0;
  for (size_t lane = 0; lane < kWarpSize; ++lane)
    lanes |= -Scalar{values[lane] != 0} & kLaneBits[lane];
  return lanes;
}

// These finish a result for a step's type. An integer's serves for a double too.

struct Wrap {
  explicit Wrap(const WarpStep& step) : mask(step.mask), sign(step.sign) {}
  Scalar operator()(Scalar bits) const { return ((bits & mask) ^ sign) - sign; }

  Scalar mask;
  Scalar sign;
};

template <Scalar (*Finish)(Scalar)>
struct Just {
  explicit Just(const WarpStep& /*step*/) {}
  Scalar operator()(Scalar value) const { return Finish(value); }
};

Scalar decodeFloat(Scalar bits) {
  return fromDouble(std::bit_cast<float>(static_cast<uint32_t>(bits)));
}

Scalar roundToFloat(Scalar value) {
  return fromDouble(static_cast<float>(toDouble(value)));
}

/// The bits of the whole numbers near this one differ from its own as their values do, which turns
/// words into doubles and back on any vector unit.
constexpr double kOrigin = 0x1.8p52;

Scalar wordToDouble(Scalar word) {
  return fromDouble(toDouble(word + fromDouble(kOrigin)) - kOrigin);
}

Scalar wordToFloat(Scalar word) {
  return roundToFloat(wordToDouble(word));
}

Scalar isNonZero(Scalar value) {
  return value != 0;
}

Scalar isNan(Scalar value) {
  return std::isnan(toDouble(value));
}

Scalar magnitude(Scalar value) {
  return fromDouble(std::fabs(toDouble(value)));
}

Scalar same(Scalar value) {
  return value;
}

// Steps.

[[gnu::noinline]] void laneByLane(const WarpStep& step, WarpMachine& warp, uint32_t lanes,
                                  LaneScalars& result) {
  result = {};
  fillSome(result, lanes,
           [&](unsigned lane) { return Evaluator(warp.lane(lane)).compute(*step.node); });
}

void constant(const WarpStep& step, WarpMachine& /*warp*/, uint32_t /*lanes*/,
              LaneScalars& result) {
  result.fill(Scalar{step.node->value});
}

template <typename Decode>
void variable(const WarpStep& step, WarpMachine& warp, uint32_t lanes, LaneScalars& result) {
  const Decode decode(step);
  const LaneWords words = warp.words(step.handle, step.offset, step.size);
  if (words.high != nullptr) {
    fillAll(result, [&](size_t lane) { return Scalar{words.high[lane]} << 32 | words.low[lane]; });
  } else if (words.low != nullptr) {
    fillAll(result, [&](size_t lane) { return decode(words.low[lane]); });
  } else if (const auto bits = warp.commonBits(step.handle, step.offset, step.size)) {
    result.fill(decode(*bits));
  } else {
    laneByLane(step, warp, lanes, result);
  }
}

void address(const WarpStep& step, WarpMachine& warp, uint32_t lanes, LaneScalars& result) {
  if (!step.operands.empty()) {
    step.operands[0](warp, lanes, result);
  } else if (const uint64_t common = warp.commonAddress(step.handle)) {
    result.fill(common);
  } else {
    return laneByLane(step, warp, lanes, result);
  }
  if (step.offset == 0) return;
  fillAll(result, [&, offset = step.offset](size_t lane) { return result[lane] + offset; });
}

template <typename Decode>
void load(const WarpStep& step, WarpMachine& warp, uint32_t lanes, LaneScalars& result) {
  address(step, warp, lanes, result);
  if (!warp.gather(lanes, step.size, result)) return laneByLane(step, warp, lanes, result);
  fillAll(result, [&, decode = Decode(step)](size_t lane) { return decode(result[lane]); });
}

template <typename Finish>
void unary(const WarpStep& step, WarpMachine& warp, uint32_t lanes, LaneScalars& result) {
  step.operands[0](warp, lanes, result);
  fillAll(result, [&, finish = Finish(step)](size_t lane) { return finish(result[lane]); });
}

template <typename Number, typename Combine, typename Finish>
void binary(const WarpStep& step, WarpMachine& warp, uint32_t lanes, LaneScalars& result) {
  const auto combineWith = [&, finish = Finish(step)](const auto& right) {
    fillAll(result, [&](size_t lane) {
      const auto value =
          Combine()(std::bit_cast<Number>(result[lane]), std::bit_cast<Number>(right(lane)));
      if constexpr (std::is_floating_point_v<decltype(value)>) {
        return finish(fromDouble(value));
      } else {
        return finish(value);
      }
    });
  };
  step.operands[0](warp, lanes, result);
  if (const Node& second = *step.operands[1].node; second.operation == Constant) {
    return combineWith([value = second.value](size_t) { return value; });
  }
  LaneScalars right;
  step.operands[1](warp, lanes, right);
  combineWith([&](size_t lane) { return right[lane]; });
}

/// Of 32-bit integers by a positive constant. Doubles divide those exactly, and in vectors.
template <Operation Which>
void divideWords(const WarpStep& step, WarpMachine& warp, uint32_t lanes, LaneScalars& result) {
  const auto divisor = static_cast<double>(step.operands[1].node->value);
  step.operands[0](warp, lanes, result);
  fillAll(result, [&](size_t lane) {
    const double dividend = toDouble(wordToDouble(result[lane]));
    const double quotient = std::trunc(dividend / divisor);
    const double value = Which == Divide ? quotient : dividend - quotient * divisor;
    return fromDouble(value + kOrigin) - fromDouble(kOrigin);
  });
}

/// The second operand is computed only in the lanes that need it.
template <Operation Which>
void logical(const WarpStep& step, WarpMachine& warp, uint32_t lanes, LaneScalars& result) {
  step.operands[0](warp, lanes, result);
  uint32_t held = trueLanes(result);
  if (const uint32_t open = lanes & (Which == And ? held : ~held); open != 0) {
    step.operands[1](warp, open, result);
    held = (held & ~open) | (trueLanes(result) & open);
  }
  fillAll(result, [&](size_t lane) { return Scalar{held} >> lane & 1; });
}

/// Only the operands are computed for all lanes at once.
void fromOperands(const WarpStep& step, WarpMachine& warp, uint32_t lanes, LaneScalars& result) {
  const Node& node = *step.node;
  LaneScalars second{};
  step.operands[0](warp, lanes, result);
  if (step.operands.size() > 1) step.operands[1](warp, lanes, second);
  fillSome(result, lanes, [&](unsigned lane) {
    if (node.operation == Call) return callMath(node, result[lane], second[lane]);
    if (node.operation == Convert)
      return convert(result[lane], *node.operands[0]->type, *node.type);
    return combine(node, result[lane], second[lane]);
  });
}

/// Leaves the mask of the true lanes in the first.
void collect(const WarpStep& step, WarpMachine& warp, uint32_t lanes, LaneScalars& result) {
  step.operands[0](warp, lanes, result);
  result[0] = lanes & trueLanes(result);
}

// Choosing steps.

bool isFloat(const Type& type) {
  return hasKind(type, Type::Kind::Float) && type.plain().size == sizeof(float);
}

bool isDouble(const Type& type) {
  return hasKind(type, Type::Kind::Float) && type.plain().size == sizeof(double);
}

template <typename Number>
Run comparison(Operation operation) {
  switch (operation) {
    case Equal:
      return fastest<binary<Number, std::equal_to<>, Just<same>>>();
    case NotEqual:
      return fastest<binary<Number, std::not_equal_to<>, Just<same>>>();
    case Less:
      return fastest<binary<Number, std::less<>, Just<same>>>();
    case LessOrEqual:
      return fastest<binary<Number, std::less_equal<>, Just<same>>>();
    case Greater:
      return fastest<binary<Number, std::greater<>, Just<same>>>();
    default:
      return fastest<binary<Number, std::greater_equal<>, Just<same>>>();
  }
}

template <typename Number, typename Finish>
Run arithmetic(Operation operation) {
  if (operation == Add) return fastest<binary<Number, std::plus<>, Finish>>();
  if (operation == Subtract) return fastest<binary<Number, std::minus<>, Finish>>();
  if (operation == Multiply) return fastest<binary<Number, std::multiplies<>, Finish>>();
  if constexpr (std::is_floating_point_v<Number>) {
    return fastest<binary<Number, std::divides<>, Finish>>();
  } else {
    if (operation == BitAnd) return fastest<binary<Number, std::bit_and<>, Finish>>();
    if (operation == BitOr) return fastest<binary<Number, std::bit_or<>, Finish>>();
    if (operation == BitXor) return fastest<binary<Number, std::bit_xor<>, Finish>>();
    return fromOperands;
  }
}

Run forTwoOperands(const Node& node) {
  const Type& type = node.operands[0]->type->plain();
  if (node.operation >= Equal) {
    if (isFloating(type)) return comparison<double>(node.operation);
    return type.isSigned ? comparison<int64_t>(node.operation) : comparison<Scalar>(node.operation);
  }
  if (isFloat(type)) return arithmetic<double, Just<roundToFloat>>(node.operation);
  if (isDouble(type)) return arithmetic<double, Just<same>>(node.operation);
  const Node& right = *node.operands[1];
  if (type.size == 4 && right.operation == Constant && static_cast<int64_t>(right.value) > 0) {
    if (node.operation == Divide) return fastest<divideWords<Divide>>();
    if (node.operation == Remainder) return fastest<divideWords<Remainder>>();
  }
  return arithmetic<Scalar, Wrap>(node.operation);
}

Run forConversion(const Type& from, const Type& to) {
  if (isFloating(from) && isFloat(to)) return fastest<unary<Just<roundToFloat>>>();
  const bool isWord = !isFloating(from) && from.plain().size <= 4;
  if (isWord && isFloat(to)) return fastest<unary<Just<wordToFloat>>>();
  if (isWord && isDouble(to)) return fastest<unary<Just<wordToDouble>>>();
  if (isFloating(from) || isFloating(to)) return fromOperands;
  return hasKind(to, Type::Kind::Bool) ? fastest<unary<Just<isNonZero>>>() : fastest<unary<Wrap>>();
}

Run forCall(const Node& node) {
  const std::string_view name = mathFunctions()[node.value].name;
  if (name == "isnan") return fastest<unary<Just<isNan>>>();
  return name == "fabs" ? fastest<unary<Just<magnitude>>>() : fromOperands;
}

WarpStep compile(const Node& node);

/// Gives the step the variable or the pointer that the object is a part of. False if it is neither.
bool findWhole(const Node* object, WarpStep& step) {
  for (; object->operation == Part && object->bitSize == 0; object = object->operands[0]) {
    step.offset += object->value;
  }
  step.handle = object->value;
  if (object->operation == Dereference) step.operands.push_back(compile(*object->operands[0]));
  return object->operation == Variable || object->operation == Dereference;
}

Run forObject(const Node& node, WarpStep& step) {
  const bool isHalf = isFloating(*node.type) && step.size < sizeof(float);
  if (isHalf || step.size > sizeof(Scalar) || !findWhole(&node, step)) return laneByLane;
  if (step.operands.empty()) {
    return isFloat(*node.type) ? fastest<variable<Just<decodeFloat>>>() : fastest<variable<Wrap>>();
  }
  return isFloat(*node.type) ? fastest<load<Just<decodeFloat>>>() : fastest<load<Wrap>>();
}

Run choose(const Node& node, WarpStep& step) {
  if (node.operation <= Dereference) return forObject(node, step);
  if (node.operation == Constant) return fastest<constant>();
  if (node.operation == Address) {
    return findWhole(node.operands[0], step) ? fastest<address>() : laneByLane;
  }
  if (node.operation < Minimum && node.operation != Convert && node.operation != Call) {
    return laneByLane;
  }
  for (const Node* operand : node.operands) {
    if (operand != nullptr) step.operands.push_back(compile(*operand));
  }
  if (node.operation == Convert) return forConversion(*node.operands[0]->type, *node.type);
  if (node.operation == Call) return forCall(node);
  if (node.operation == And) return fastest<logical<And>>();
  if (node.operation == Or) return fastest<logical<Or>>();
  return node.operation >= Add ? forTwoOperands(node) : fromOperands;
}

/// A Scalar has 64 bits already, and is a double already.
bool changesNothing(const Node& conversion) {
  const Type& to = *conversion.type;
  const bool isWide = to.plain().size == sizeof(Scalar);
  return isWide && isFloating(to) == isFloating(*conversion.operands[0]->type);
}

WarpStep compile(const Node& node) {
  if (node.operation == Convert && changesNothing(node)) return compile(*node.operands[0]);
  const Type& type = node.type->plain();
  WarpStep step{.node = &node, .size = type.size};
  step.mask = extend(~Scalar{0}, type.size * 8, false);
  step.sign = type.isSigned ? step.mask ^ (step.mask >> 1) : 0;
  step.run = choose(node, step);
  return step;
}

}  // namespace

WarpEvaluator::WarpEvaluator(const Node& node)
    : quick_(WordEvaluator::of(node)),
      root_(std::make_shared<WarpStep>(
          WarpStep{.node = &node, .run = fastest<collect>(), .operands = {compile(node)}})) {}

uint32_t WarpEvaluator::lanesWhere(WarpMachine& warp, uint32_t lanes) const {
  if (lanes == 0) return 0;
  if (quick_ && quick_->keepWhere(warp, lanes)) return lanes;
  LaneScalars result;
  (*root_)(warp, lanes, result);
  return result[0];
}

}  // namespace warpstep::debug::expression
