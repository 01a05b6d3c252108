#include "debug/virtual/word_range.h"

#include <algorithm>
#include <cmath>

#include "debug/expression/evaluator.h"
#include "debug/expression/math_functions.h"
#include "debug/expression/types.h"

namespace warpstep::debug {
namespace {

using expression::Node;
using expression::Operation;
using expression::Scalar;
using enum expression::Operation;

constexpr uint32_t kSign = 1U << 31;

/// Both ends belong to it.
struct Bounds {
  uint32_t first;
  uint32_t last;
};

bool isFloating(const Node& node) {
  return expression::isFloating(*node.type);
}

bool isWord(const Node& node) {
  const bool isInteger = expression::hasKind(*node.type, expression::Type::Kind::Integer);
  return (isInteger || isFloating(node)) && node.type->plain().size == 4;
}

/// Past the conversions between `int` and `unsigned`, and from `float` to `double`.
const Node* withoutConversion(const Node& node) {
  if (node.operation != Convert) return &node;
  const Node& from = *node.operands[0];
  const bool losesNothing = isFloating(from) ? isFloating(node) && node.type->plain().size >= 4
                                             : isWord(node) && !isFloating(node);
  return isWord(from) && losesNothing ? &from : &node;
}

/// A range with no bounds yet, if the node is a word of a variable.
std::optional<WordRange> wordAt(const Node& node) {
  const Node* whole = withoutConversion(node);
  if (!isWord(*whole)) return std::nullopt;
  WordRange range{.negativeMask = isFloating(*whole) ? ~kSign : 0};
  for (; whole->operation == Part && whole->bitSize == 0; whole = whole->operands[0]) {
    range.offset += whole->value;
  }
  range.handle = whole->value;
  return whole->operation == Variable ? std::optional(range) : std::nullopt;
}

uint32_t inOrder(uint32_t word, uint32_t negativeMask) {
  return word ^ (static_cast<uint32_t>(static_cast<int32_t>(word) >> 31) & negativeMask);
}

uint32_t placeOf(float number) {
  return inOrder(std::bit_cast<uint32_t>(number), ~kSign);
}

/// `equal` are the words that equal the limit, and `all` those that can be compared. A range that
/// should be empty may come out as every word, which only rules nothing out.
Bounds boundsWhere(Operation comparison, Bounds equal, Bounds all) {
  switch (comparison) {
    case Equal:
      return equal;
    case NotEqual:
      return {equal.last + 1, equal.first - 1};
    case Less:
      return {all.first, equal.first - 1};
    case LessOrEqual:
      return {all.first, equal.last};
    case Greater:
      return {equal.last + 1, all.last};
    default:
      return {equal.first, all.last};
  }
}

Bounds allNumbers() {
  return {placeOf(-HUGE_VALF), placeOf(HUGE_VALF)};
}

/// Where no float equals it, `first` is the next above and `last` the next below.
Bounds floatsEqualTo(double limit) {
  if (limit == 0) return {placeOf(-0.0F), placeOf(0.0F)};
  const auto nearest = static_cast<float>(limit);
  return {placeOf(nearest) + (nearest < limit), placeOf(nearest) - (nearest > limit)};
}

bool asksForNan(const Node& node, const WordRange& range) {
  if (range.negativeMask == 0) return false;
  if (node.operation == Call) return expression::mathFunctions()[node.value].name == "isnan";
  const std::optional<WordRange> other = wordAt(*node.operands[1]);
  return node.operation == NotEqual && other && other->handle == range.handle &&
         other->offset == range.offset;
}

std::optional<Bounds> boundsOf(const Node& node, const WordRange& range) {
  if (asksForNan(node, range)) return boundsWhere(NotEqual, allNumbers(), {});
  if (node.operation == Call) return std::nullopt;
  const std::optional<Scalar> limit = constantOf(*node.operands[1]);
  if (!limit) return std::nullopt;
  if (range.negativeMask != 0) {
    const double number = expression::toDouble(*limit);
    // Tiny limits round to a zero, of which there are two.
    if (number != 0 && !std::isnormal(static_cast<float>(number))) return std::nullopt;
    return boundsWhere(node.operation, floatsEqualTo(number), allNumbers());
  }
  const auto word = static_cast<uint32_t>(*limit);
  const uint32_t least = node.operands[0]->type->plain().isSigned ? kSign : 0;
  return boundsWhere(node.operation, {word, word}, {least, least - 1});
}

bool containsAny(const WordRange& range, const vgpu::Row& row) {
  uint32_t nearest = UINT32_MAX;
  for (const uint32_t word : row.words) {
    nearest = std::min(nearest, inOrder(word, range.negativeMask) - range.first);
  }
  return nearest <= range.span;
}

[[gnu::flatten, gnu::target("avx2")]] bool containsAnyWithAvx2(const WordRange& range,
                                                               const vgpu::Row& row) {
  return containsAny(range, row);
}

}  // namespace

std::optional<WordRange> WordRange::of(const Node& node) {
  if (node.operation < Equal && node.operation != Call) return std::nullopt;
  std::optional<WordRange> range = wordAt(*node.operands[0]);
  const std::optional<Bounds> bounds = range ? boundsOf(node, *range) : std::nullopt;
  if (!range || !bounds) return std::nullopt;
  range->first = bounds->first;
  range->span = bounds->last - bounds->first;
  return range;
}

bool WordRange::contains(uint32_t word) const {
  return inOrder(word, negativeMask) - first <= span;
}

bool WordRange::holdsInAnyLane(const vgpu::Row& row) const {
  return __builtin_cpu_supports("avx2") ? containsAnyWithAvx2(*this, row) : containsAny(*this, row);
}

}  // namespace warpstep::debug
