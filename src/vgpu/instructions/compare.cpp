// Comparing and selecting.

#include "vgpu/instructions/bits.h"
#include "vgpu/instructions/float_formats.h"
#include "vgpu/instructions/lanewise.h"
#include "vgpu/instructions/opcodes.h"

namespace warpstep::vgpu {
namespace {

/// Every comparison is one of these, perhaps with its operands swapped or its result inverted.
enum class Test : uint8_t { Equal, Less, LessOrEqual, LessOrGreater, Unordered };

struct Comparison {
  Test test;
  bool swaps = false;
  bool inverts = false;
};

/// `inversion` is a predicate.
template <typename T, Test Kind>
uint32_t holds(T a, T b, uint32_t inversion) {
  if constexpr (Kind == Test::Equal) return predicate(a == b) ^ inversion;
  if constexpr (Kind == Test::Less) return predicate(a < b) ^ inversion;
  if constexpr (Kind == Test::LessOrEqual) return predicate(a <= b) ^ inversion;
  if constexpr (Kind == Test::LessOrGreater) return predicate(a < b || a > b) ^ inversion;
  if constexpr (Kind == Test::Unordered)
    return predicate(std::isnan(a) || std::isnan(b)) ^ inversion;
}

/// `signFlip` is the top bit for unsigned operands, which puts them in the order of signed ones.
uint32_t isLess64(Halves a, Halves b, uint32_t signFlip, uint32_t inversion) {
  const uint32_t isHighLess =
      predicate(static_cast<int32_t>(a.high ^ signFlip) < static_cast<int32_t>(b.high ^ signFlip));
  return (isHighLess | (predicate(a.high == b.high) & predicate(a.low < b.low))) ^ inversion;
}

uint32_t isEqual64(Halves a, Halves b, uint32_t inversion) {
  return predicate(((a.low ^ b.low) | (a.high ^ b.high)) == 0) ^ inversion;
}

Comparison takeComparison(Decoder& d, bool isFloating) {
  using enum Test;
  if (!isFloating) {
    constexpr Comparison kOrders[] = {
        {Less}, {Less, true, true}, {Less, true}, {Less, false, true}};
    const unsigned choice =
        d.takeRequired({"lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "eq", "ne"});
    return choice < 8 ? kOrders[choice % 4] : Comparison{Equal, false, choice == 9};
  }
  constexpr Comparison kComparisons[] = {{Equal},
                                         {LessOrGreater},
                                         {Less},
                                         {LessOrEqual},
                                         {Less, true},
                                         {LessOrEqual, true},
                                         {LessOrGreater, false, true},
                                         {Equal, false, true},
                                         {LessOrEqual, true, true},
                                         {Less, true, true},
                                         {LessOrEqual, false, true},
                                         {Less, false, true},
                                         {Unordered, false, true},
                                         {Unordered}};
  return kComparisons[d.takeRequired({"eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu",
                                      "leu", "gtu", "geu", "num", "nan"})];
}

template <typename T>
Value compareFloats(Decoder& d, Test test, const Value& a, const Value& b, Slot inversion) {
  switch (test) {
    case Test::Equal:
      return compute<holds<T, Test::Equal>>(d, a, b, inversion);
    case Test::Less:
      return compute<holds<T, Test::Less>>(d, a, b, inversion);
    case Test::LessOrEqual:
      return compute<holds<T, Test::LessOrEqual>>(d, a, b, inversion);
    case Test::LessOrGreater:
      return computeRare<holds<T, Test::LessOrGreater>>(d, a, b, inversion);
    case Test::Unordered:
      break;
  }
  return computeRare<holds<T, Test::Unordered>>(d, a, b, inversion);
}

Slot compare(Decoder& d, Comparison comparison, Type type, Value a, Value b) {
  if (comparison.swaps) std::swap(a, b);
  const Slot inversion = d.constant(predicate(comparison.inverts));
  const bool isEquality = comparison.test == Test::Equal;
  Value result;
  if (isFloat(type)) {
    result = a.size == 1 ? compareFloats<float>(d, comparison.test, a, b, inversion)
                         : compareFloats<double>(d, comparison.test, a, b, inversion);
  } else if (a.size == 2) {
    result = isEquality
                 ? compute<isEqual64>(d, a, b, inversion)
                 : compute<isLess64>(d, a, b, d.constant(isSigned(type) ? 0 : 1U << 31), inversion);
  } else if (isEquality) {
    result = compute<holds<uint32_t, Test::Equal>>(d, a, b, inversion);
  } else {
    result = isSigned(type) ? compute<holds<int32_t, Test::Less>>(d, a, b, inversion)
                            : compute<holds<uint32_t, Test::Less>>(d, a, b, inversion);
  }
  return result.low();
}

/// Operand 1 against operand 2: one predicate for each element. With `wantsOpposite`, a single
/// element gives its opposite too. Each is combined with operand 3 if the instruction says so.
std::vector<Slot> compareOperands(Decoder& d, Type type, bool wantsOpposite) {
  const Comparison comparison = takeComparison(d, isFloat(type));
  const bool flushes = d.take("ftz");
  std::vector<Slot> results;
  for (unsigned element = 0; element < elementCount(type); ++element) {
    const auto operand = [&](size_t index) {
      return isFloat(type) ? readFloat(d, index, type, element, flushes)
                           : d.readExtended(index, type);
    };
    results.push_back(compare(d, comparison, type, operand(1), operand(2)));
  }
  if (wantsOpposite && results.size() == 1) results.push_back(invertWord(d, results[0]));
  if (const auto logic = d.takeOneOf({"and", "or", "xor"})) {
    const Slot other = d.read(3, Type::Pred).low();
    for (Slot& result : results)
      result = combineWords(d, static_cast<Logic>(*logic), result, other);
  }
  return results;
}

void decodeSetPredicate(Decoder& d) {
  d.writeAll(compareOperands(d, d.takeType(), d.elements(0).size() == 2));
}

uint32_t bitsOfTrue(Type type) {
  switch (elementType(type)) {
    case Type::F32:
      return std::bit_cast<uint32_t>(1.0F);
    case Type::F16:
      return 0x3c00;
    case Type::BF16:
      return 0x3f80;
    default:
      return kTrue;
  }
}

void decodeSet(Decoder& d) {
  const Slot one = d.constant(bitsOfTrue(d.takeType()));
  std::vector<Value> results;
  for (const Slot holds : compareOperands(d, d.takeType(), false)) {
    results.emplace_back(combineWords(d, Logic::And, holds, one));
  }
  d.write(Value(packElements(d, results, 4 / results.size())));
}

void decodeSelect(Decoder& d) {
  const Type type = d.takeType();
  d.write(selectValue(d, d.read(3, Type::Pred).low(), d.read(1, type), d.read(2, type)));
}

void decodeSelectBySign(Decoder& d) {
  const Type type = d.takeType();
  const Type tested = d.takeType();
  const Value value = readFloat(d, 3, tested, 0, d.take("ftz"));
  const Comparison atLeast =
      isFloat(tested) ? Comparison{Test::LessOrEqual, true} : Comparison{Test::Less, false, true};
  d.write(selectValue(d, compare(d, atLeast, tested, value, d.constant(0)), d.read(1, type),
                      d.read(2, type)));
}

constexpr Opcode kOpcodes[] = {
    {"setp", decodeSetPredicate},
    {"set", decodeSet},
    {"selp", decodeSelect},
    {"slct", decodeSelectBySign},
};

}  // namespace

std::span<const Opcode> compareOpcodes() {
  return kOpcodes;
}

}  // namespace warpstep::vgpu
