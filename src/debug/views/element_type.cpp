#include "debug/views/element_type.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace warpstep::debug {
namespace {

using Kind = ElementType::Kind;

constexpr ElementType kAll[] = {{Kind::Float, 4},      {Kind::Float, 8},    {Kind::Float, 2},
                                {Kind::BrainFloat, 2}, {Kind::Signed, 1},   {Kind::Unsigned, 1},
                                {Kind::Signed, 2},     {Kind::Unsigned, 2}, {Kind::Signed, 4},
                                {Kind::Unsigned, 4},   {Kind::Signed, 8},   {Kind::Unsigned, 8}};

uint64_t bitsOf(const char* bytes, size_t size) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, size);
  return bits;
}

int64_t signExtended(uint64_t bits, size_t size) {
  const size_t unused = 64 - 8 * size;
  return static_cast<int64_t>(bits << unused) >> unused;
}

double halfValue(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const double fraction = static_cast<double>(bits & 1023);
  const double special = fraction == 0 ? INFINITY : NAN;
  const double magnitude = exponent == 31  ? special
                           : exponent == 0 ? std::ldexp(fraction, -24)
                                           : std::ldexp(fraction + 1024, exponent - 25);
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

/// The fewest digits that lie nearer to a 16-bit float than to its neighbour towards zero.
std::string narrowFloatText(const ElementType& type, const char* bytes) {
  const double value = type.number(bytes);
  if (value == std::trunc(value) && std::abs(value) < 1e6) return fmt::format("{}", value);
  const uint64_t neighbour = bitsOf(bytes, 2) - 1;
  const double gap = std::abs(value - type.number(reinterpret_cast<const char*>(&neighbour)));
  for (int digits = 1;; ++digits) {
    std::string text = fmt::format("{:.{}g}", value, digits);
    if (std::abs(std::strtod(text.c_str(), nullptr) - value) < gap / 2) return text;
  }
}

std::optional<ElementType> scalarNamed(std::string_view word) {
  static const std::map<std::string_view, std::string_view> kNames = {
      {"float", "float32"},   {"double", "float64"},   {"half", "float16"},
      {"nv_half", "float16"}, {"_Float16", "float16"}, {"nv_bfloat16", "bfloat16"},
      {"bool", "uint8"},      {"char", "int8"},        {"uchar", "uint8"},
      {"short", "int16"},     {"ushort", "uint16"},    {"int", "int32"},
      {"uint", "uint32"},     {"long", "int64"},       {"ulong", "uint64"},
      {"longlong", "int64"},  {"ulonglong", "uint64"}, {"size_t", "uint64"},
      {"ptrdiff_t", "int64"}, {"void", "uint8"}};
  if (word.starts_with("std::")) word.remove_prefix(5);
  if (word.starts_with("__")) word.remove_prefix(2);
  if (const auto found = kNames.find(word); found != kNames.end()) {
    return ElementType::named(found->second);
  }
  for (const ElementType& type : kAll) {
    if (word == type.name() + "_t") return type;
  }
  return std::nullopt;
}

std::optional<NumericType> numericNamed(std::string_view word) {
  if (const std::optional<ElementType> scalar = scalarNamed(word)) return NumericType{*scalar};
  if (word == "dim3") return NumericType{{Kind::Unsigned, 4}, 3};
  if (word.empty() || word.back() < '1' || word.back() > '4') return std::nullopt;
  const std::optional<ElementType> scalar = scalarNamed(word.substr(0, word.size() - 1));
  if (!scalar) return std::nullopt;
  return NumericType{*scalar, static_cast<size_t>(word.back() - '0')};
}

}  // namespace

ElementType ElementType::named(std::string_view name) {
  std::vector<std::string> names;
  for (const ElementType& type : kAll) {
    if (names.emplace_back(type.name()) == name) return type;
  }
  throw usageError(fmt::format("`{}` is not an element type", name),
                   "Use one of " + join(names, ", ") + ".");
}

std::string ElementType::name() const {
  constexpr const char* kStems[] = {"int", "uint", "float", "bfloat"};
  return kStems[static_cast<int>(kind)] + std::to_string(8 * size);
}

double ElementType::number(const char* bytes) const {
  const uint64_t bits = bitsOf(bytes, size);
  if (kind == Kind::Signed) return static_cast<double>(signExtended(bits, size));
  if (kind == Kind::Unsigned) return static_cast<double>(bits);
  if (kind == Kind::BrainFloat) return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
  if (size == 2) return halfValue(bits);
  return size == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                   : std::bit_cast<double>(bits);
}

std::string ElementType::text(const char* bytes) const {
  if (kind == Kind::Signed) return std::to_string(signExtended(bitsOf(bytes, size), size));
  if (kind == Kind::Unsigned) return std::to_string(bitsOf(bytes, size));
  const double value = number(bytes);
  if (std::isnan(value)) return "nan";
  if (size == 8 || std::isinf(value)) return fmt::format("{}", value);
  return size == 4 ? fmt::format("{}", static_cast<float>(value)) : narrowFloatText(*this, bytes);
}

std::optional<NumericType> numericTypeOf(std::string_view cType) {
  std::optional<NumericType> type;
  bool isUnsigned = false;
  for (const std::string_view word : split(cType.substr(0, cType.find_first_of("*[(&")), ' ')) {
    const bool isQualifier = word.empty() || word.starts_with('@') || word == "const" ||
                             word == "volatile" || word == "struct";
    isUnsigned = isUnsigned || word == "unsigned";
    // The "int" of "long int" adds nothing.
    if (isQualifier || word == "unsigned" || word == "signed" || (word == "int" && type)) continue;
    type = numericNamed(word);
    if (!type) return std::nullopt;
  }
  if (!isUnsigned) return type;
  return NumericType{{Kind::Unsigned, type ? type->element.size : 4}};
}

}  // namespace warpstep::debug
