// A list of steps, each of which makes one row of words from earlier ones. Both sides of `&&` and
// `||` are computed, which is safe since a read that fails only makes the whole decline.

#include "debug/expression/word_evaluator.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "debug/expression/evaluator.h"
#include "debug/expression/types.h"

namespace warpstep::debug::expression {
namespace {

constexpr size_t kMaxSteps = 48;
/// Offsets stop growing near this, so that the sum of three cannot wrap round.
constexpr uint32_t kFarOffset = 1U << 30;
constexpr size_t kMaxIndices = 3;

struct Rows {
  Rows(WarpMachine& machine, uint32_t asked) : warp(machine), lanes(asked) {}

  WarpMachine& warp;
  uint32_t lanes;
  std::array<const uint32_t*, kMaxSteps> ofStep;
};

}  // namespace

struct WordStep {
  /// Gives the step's row, which may be `room`, or null to decline.
  using Run = const uint32_t* (*)(const WordStep&, const Rows&, uint32_t* room);

  Run run = nullptr;
  size_t left = 0;  ///< The steps that make its operands.
  size_t right = 0;
  size_t handle = 0;        ///< Of the variable that it reads, or reads through.
  uint64_t offset = 0;      ///< In that variable.
  uint64_t byteOffset = 0;  ///< Of a read, from its base.
  WordRow constant{};
};

namespace {

using enum Operation;
using Run = WordStep::Run;

template <Run Body>
[[gnu::flatten, gnu::target("avx2,bmi,bmi2")]] const uint32_t* withAvx2(const WordStep& step,
                                                                        const Rows& rows,
                                                                        uint32_t* room) {
  return Body(step, rows, room);
}

template <Run Body>
Run fastest() {
  return hasAvx2() ? withAvx2<Body> : Body;
}

template <typename Compute>
const uint32_t* filled(uint32_t* room, const Compute& compute) {
#pragma GCC ivdep
  for (size_t lane = 0; lane < kWarpSize; ++lane) {
    const auto value = compute(lane);
    if constexpr (std::is_same_v<decltype(value), const float>) {
      room[lane] = std::bit_cast<uint32_t>(value);
    } else {
      room[lane] = value;
    }
  }
  return room;
}

const uint32_t* constant(const WordStep& step, const Rows& /*rows*/, uint32_t* /*room*/) {
  return step.constant.data();
}

const uint32_t* variable(const WordStep& step, const Rows& rows, uint32_t* room) {
  if (const uint32_t* words = rows.warp.words(step.handle, step.offset, sizeof *room).low)
    return words;
  const std::optional<uint64_t> bits = rows.warp.commonBits(step.handle, step.offset, sizeof *room);
  return bits ? filled(room, [&](size_t) { return static_cast<uint32_t>(*bits); }) : nullptr;
}

template <typename Number, typename Combine>
const uint32_t* binary(const WordStep& step, const Rows& rows, uint32_t* room) {
  return filled(
      room, [left = rows.ofStep[step.left], right = rows.ofStep[step.right]](size_t lane) {
        return Combine()(std::bit_cast<Number>(left[lane]), std::bit_cast<Number>(right[lane]));
      });
}

template <typename Integer>
const uint32_t* toFloat(const WordStep& step, const Rows& rows, uint32_t* room) {
  return filled(room, [from = rows.ofStep[step.left]](size_t lane) {
    return static_cast<float>(static_cast<Integer>(from[lane]));
  });
}

/// Adds the index `right` to the offsets `left`. The constants are the stride and the farthest
/// index.
const uint32_t* addIndex(const WordStep& step, const Rows& rows, uint32_t* room) {
  return filled(room, [sums = rows.ofStep[step.left], indices = rows.ofStep[step.right],
                       stride = step.constant[0], farthest = step.constant[1]](size_t lane) {
    return sums[lane] + (indices[lane] < farthest ? indices[lane] : farthest) * stride;
  });
}

const uint32_t* readFrom(uint64_t base, const WordStep& step, const Rows& rows, uint32_t* room) {
  const uint32_t* offsets = rows.ofStep[step.left];
  const uint32_t lanes = rows.lanes;
  WordRow used;
  uint32_t last = 0;
  filled(used.data(), [&, spare = offsets[std::countr_zero(lanes)]](size_t lane) {
    const uint32_t own = offsets[lane];
    return (lanes & kLaneBits[lane]) != 0 ? own : spare;
  });
  for (const uint32_t offset : used) last = offset > last ? offset : last;
  const bool isRead = base != 0 && last < kFarOffset &&
                      rows.warp.gatherWords(base + step.byteOffset, used, last, room);
  return isRead ? room : nullptr;
}

const uint32_t* readArray(const WordStep& step, const Rows& rows, uint32_t* room) {
  return readFrom(rows.warp.commonAddress(step.handle), step, rows, room);
}

const uint32_t* readThroughPointer(const WordStep& step, const Rows& rows, uint32_t* room) {
  const auto [low, high] = rows.warp.words(step.handle, step.offset, sizeof(uint64_t));
  if (high == nullptr)
    return readFrom(rows.warp.commonBits(step.handle, step.offset, sizeof(uint64_t)).value_or(0),
                    step, rows, room);
  const int first = std::countr_zero(rows.lanes);
  uint32_t others = 0;
  for (size_t lane = 0; lane < kWarpSize; ++lane) {
    others |= ((low[lane] ^ low[first]) | (high[lane] ^ high[first])) != 0 ? kLaneBits[lane] : 0;
  }
  if ((others & rows.lanes) != 0) return nullptr;
  return readFrom(uint64_t{high[first]} << 32 | low[first], step, rows, room);
}

/// Leaves the mask of the true lanes in the first.
const uint32_t* collect(const WordStep& step, const Rows& rows, uint32_t* room) {
  const uint32_t* truths = rows.ofStep[step.left];
  uint32_t held = 0;
  for (size_t lane = 0; lane < kWarpSize; ++lane) held |= -truths[lane] & kLaneBits[lane];
  room[0] = held & rows.lanes;
  return room;
}

template <typename Number>
Run comparison(Operation operation) {
  const std::array runs = {
      fastest<binary<Number, std::equal_to<>>>(), fastest<binary<Number, std::not_equal_to<>>>(),
      fastest<binary<Number, std::less<>>>(),     fastest<binary<Number, std::less_equal<>>>(),
      fastest<binary<Number, std::greater<>>>(),  fastest<binary<Number, std::greater_equal<>>>()};
  return runs.at(static_cast<size_t>(operation) - static_cast<size_t>(Equal));
}

/// Null where this evaluator lacks the operation.
template <typename Number>
Run arithmetic(Operation operation) {
  if (operation == Add) return fastest<binary<Number, std::plus<>>>();
  if (operation == Subtract) return fastest<binary<Number, std::minus<>>>();
  if (operation == Multiply) return fastest<binary<Number, std::multiplies<>>>();
  if constexpr (std::is_floating_point_v<Number>) {
    return operation == Divide ? fastest<binary<Number, std::divides<>>>() : nullptr;
  } else {
    if (operation == BitAnd || operation == And) return fastest<binary<Number, std::bit_and<>>>();
    if (operation == BitOr || operation == Or) return fastest<binary<Number, std::bit_or<>>>();
    return operation == BitXor ? fastest<binary<Number, std::bit_xor<>>>() : nullptr;
  }
}

bool isWord(const Type& type) {
  return isArithmetic(type) && type.plain().size == sizeof(uint32_t);
}

/// Each method adds the steps for a node, and gives the number of the last.
class Compiler {
 public:
  std::vector<WordStep> steps;
  /// Once this is false, the steps mean nothing.
  bool isPossible = true;

  size_t add(const WordStep& step) {
    require(step.run != nullptr && steps.size() < kMaxSteps);
    steps.push_back(step);
    return steps.size() - 1;
  }

  size_t value(const Node& node) {
    const bool isBool = hasKind(*node.type, Type::Kind::Bool);
    if (!require(isWord(*node.type) || isBool)) return 0;
    if (const auto known = constantOf(node)) return word(encode(*node.type, *known));
    if (node.operation <= Dereference) return require(!isBool) ? object(node) : 0;
    if (node.operation == Convert) return conversion(*node.operands[0], *node.type);
    if (!require(node.operation >= And)) return 0;
    const Type& type = node.operands[0]->type->plain();
    const bool compares = node.operation >= Equal;
    if (isFloating(type)) {
      const Run run =
          compares ? comparison<float>(node.operation) : arithmetic<float>(node.operation);
      return add({run, asFloat(*node.operands[0]), asFloat(*node.operands[1])});
    }
    const Run run = !compares       ? arithmetic<uint32_t>(node.operation)
                    : type.isSigned ? comparison<int32_t>(node.operation)
                                    : comparison<uint32_t>(node.operation);
    return add({run, value(*node.operands[0]), value(*node.operands[1])});
  }

 private:
  bool require(bool holds) { return isPossible = isPossible && holds; }

  size_t word(uint32_t bits) {
    WordStep step{constant};
    step.constant.fill(bits);
    return add(step);
  }

  /// Doubles are compared as floats where that is what they hold.
  size_t asFloat(const Node& node) {
    if (const auto known = constantOf(node)) {
      const auto narrow = static_cast<float>(toDouble(*known));
      return require(narrow == toDouble(*known)) ? word(std::bit_cast<uint32_t>(narrow)) : 0;
    }
    const bool isWidened =
        node.operation == Convert && !isWord(*node.type) && isFloating(*node.operands[0]->type);
    return value(isWidened ? *node.operands[0] : node);
  }

  size_t conversion(const Node& operand, const Type& to) {
    const size_t given = value(operand);
    const bool isFromFloat = isFloating(*operand.type);
    if (hasKind(to, Type::Kind::Bool)) {
      return add({isFromFloat ? comparison<float>(NotEqual) : comparison<uint32_t>(NotEqual), given,
                  word(0)});
    }
    if (isFromFloat == isFloating(to) || !require(!isFromFloat)) return given;
    return add({operand.type->plain().isSigned ? fastest<toFloat<int32_t>>()
                                               : fastest<toFloat<uint32_t>>(),
                given});
  }

  /// Steps from a member to what holds it.
  const Node& wholeOf(const Node* member, uint64_t& offset) {
    for (; member->operation == Part; member = member->operands[0]) {
      require(member->bitSize == 0);
      offset += member->value;
    }
    return *member;
  }

  size_t object(const Node& node) {
    WordStep step{fastest<variable>()};
    if (const Node& whole = wholeOf(&node, step.offset); whole.operation == Variable) {
      step.handle = whole.value;
      return add(step);
    }
    WordStep read{.left = word(0)};
    placeOf(node, read, 0);
    return add(read);
  }

  /// These two make `read` reach the object, and the pointer's target. It has `indices` so far.
  void placeOf(const Node& node, WordStep& read, size_t indices) {
    const Node& whole = wholeOf(&node, read.byteOffset);
    if (whole.operation == Dereference) return targetOf(*whole.operands[0], read, indices);
    require(whole.operation == Variable);
    read.run = fastest<readArray>();
    read.handle = whole.value;
  }

  void targetOf(const Node& pointer, WordStep& read, size_t indices) {
    const auto [first, second, third] = pointer.operands;
    if (!require(isPointer(*pointer.type))) return;
    if (pointer.operation == Address) return placeOf(*first, read, indices);
    if (pointer.operation == Convert) return targetOf(*first, read, indices);
    if (pointer.operation == Add) {
      addBytes(*second, read);
      return require(indices < kMaxIndices) ? targetOf(*first, read, indices + 1) : void();
    }
    const Node& whole = wholeOf(&pointer, read.offset);
    require(whole.operation == Variable);
    read.run = fastest<readThroughPointer>();
    read.handle = whole.value;
  }

  void addBytes(const Node& bytes, WordStep& read) {
    const auto stride = bytes.operation == Multiply ? constantOf(*bytes.operands[1]) : std::nullopt;
    if (!require(stride && *stride > 0 && *stride <= kFarOffset / 8)) return;
    const Node& index = *bytes.operands[0];
    if (const auto known = constantOf(index)) {
      read.byteOffset += *known * stride.value();
    } else if (require(index.operation == Convert && isIntegral(*index.operands[0]->type))) {
      const auto size = static_cast<uint32_t>(stride.value());
      read.left = add({.run = fastest<addIndex>(),
                       .left = read.left,
                       .right = value(*index.operands[0]),
                       .constant = {size, kFarOffset / size + 1}});
    }
  }
};

}  // namespace

std::optional<WordEvaluator> WordEvaluator::of(const Node& node) {
  Compiler compiler;
  compiler.add({fastest<collect>(), compiler.value(node)});
  if (!compiler.isPossible || !hasKind(*node.type, Type::Kind::Bool)) return std::nullopt;
  WordEvaluator evaluator;
  evaluator.steps_ = std::make_shared<std::vector<WordStep>>(std::move(compiler.steps));
  return evaluator;
}

bool WordEvaluator::keepWhere(WarpMachine& warp, uint32_t& lanes) const {
  Rows rows(warp, lanes);
  std::array<WordRow, kMaxSteps> rooms;
  size_t number = 0;
  for (const WordStep& step : *steps_) {
    rows.ofStep[number] = step.run(step, rows, rooms[number].data());
    if (rows.ofStep[number++] == nullptr) return false;
  }
  lanes = rooms[number - 1][0];
  return true;
}

}  // namespace warpstep::debug::expression
