#include "ptx/parser/constant.h"

#include <array>
#include <bit>
#include <charconv>

#include "base/text.h"

namespace warpstep::ptx {
namespace {

struct BinaryOperator {
  std::string_view text;
  int precedence;
  uint64_t (*apply)(uint64_t, uint64_t);
};

uint64_t signedQuotient(uint64_t a, uint64_t b) {
  if (b == 0 || b == UINT64_MAX) return b * a;
  return static_cast<int64_t>(a) / static_cast<int64_t>(b);
}

constexpr auto kOperators = std::to_array<BinaryOperator>({
    {"|", 1, [](uint64_t a, uint64_t b) { return a | b; }},
    {"^", 2, [](uint64_t a, uint64_t b) { return a ^ b; }},
    {"&", 3, [](uint64_t a, uint64_t b) { return a & b; }},
    {"<<", 4, [](uint64_t a, uint64_t b) { return a << (b % 64); }},
    {">>", 4,
     [](uint64_t a, uint64_t b) -> uint64_t { return static_cast<int64_t>(a) >> (b % 64); }},
    {"+", 5, [](uint64_t a, uint64_t b) { return a + b; }},
    {"-", 5, [](uint64_t a, uint64_t b) { return a - b; }},
    {"*", 6, [](uint64_t a, uint64_t b) { return a * b; }},
    {"/", 6, signedQuotient},
});

uint64_t parseExpression(Scanner& scanner, int lowestPrecedence, unsigned depth);

uint64_t parseUnary(Scanner& scanner, unsigned depth) {
  if (depth > kMaxNesting) scanner.fail("an expression is nested too deeply");
  if (scanner.accept('-')) return -parseUnary(scanner, depth + 1);
  if (scanner.accept('+')) return parseUnary(scanner, depth + 1);
  if (scanner.accept('~')) return ~parseUnary(scanner, depth + 1);
  if (scanner.accept('!')) return parseUnary(scanner, depth + 1) == 0 ? 1 : 0;
  if (scanner.accept("WARP_SZ")) return kWarpSize;
  if (!scanner.accept('(')) return scanner.unsignedInteger();
  const uint64_t value = parseExpression(scanner, 0, depth + 1);
  scanner.expect(')');
  return value;
}

const BinaryOperator* acceptOperator(Scanner& scanner, int lowestPrecedence) {
  for (const BinaryOperator& candidate : kOperators) {
    if (candidate.precedence >= lowestPrecedence && scanner.accept(candidate.text)) {
      return &candidate;
    }
  }
  return nullptr;
}

uint64_t parseExpression(Scanner& scanner, int lowestPrecedence, unsigned depth) {
  uint64_t value = parseUnary(scanner, depth);
  while (const BinaryOperator* binary = acceptOperator(scanner, lowestPrecedence)) {
    value = binary->apply(value, parseExpression(scanner, binary->precedence + 1, depth + 1));
  }
  return value;
}

/// Nothing if `text` is not written as a floating literal.
std::optional<Operand> floatLiteral(const Scanner& scanner, std::string_view text) {
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | ' ') : '\0';
  if (prefix == 'f' || prefix == 'd') {
    const auto bits = parseInteger<uint64_t>(text.substr(2), 16);
    if (!bits) scanner.fail("expected the hexadecimal bits of a floating value");
    return Operand{.kind = prefix == 'f' ? Operand::Kind::Float32 : Operand::Kind::Float64,
                   .value = static_cast<int64_t>(*bits)};
  }
  if (prefix == 'x' || text.find_first_of(".eE") == std::string_view::npos) return std::nullopt;
  double value = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(&text.front(), end, value).ptr != end) scanner.fail("expected a number");
  return Operand{.kind = Operand::Kind::Float64, .value = std::bit_cast<int64_t>(value)};
}

}  // namespace

Operand parseConstant(Scanner& scanner) {
  const char* start = scanner.position();
  const bool isNegative = scanner.accept('-');
  if (scanner.atDigit()) {
    if (auto literal = floatLiteral(scanner, scanner.numberText())) {
      const int signBit = literal->kind == Operand::Kind::Float32 ? 31 : 63;
      if (isNegative) literal->value ^= static_cast<int64_t>(uint64_t{1} << signBit);
      return *literal;
    }
  }
  scanner.rewind(start);
  return {.kind = Operand::Kind::Integer,
          .value = static_cast<int64_t>(parseExpression(scanner, 0, 0))};
}

int64_t parseOffset(Scanner& scanner) {
  const char sign = scanner.peek();
  return sign == '+' || sign == '-' ? static_cast<int64_t>(parseExpression(scanner, 0, 0)) : 0;
}

uint64_t constantBits(const Operand& constant, Type type) {
  const bool isInteger = constant.kind == Operand::Kind::Integer;
  if (type == Type::F32 && constant.kind != Operand::Kind::Float32) {
    return std::bit_cast<uint32_t>(isInteger
                                       ? static_cast<float>(constant.value)
                                       : static_cast<float>(std::bit_cast<double>(constant.value)));
  }
  if (type == Type::F64 && constant.kind != Operand::Kind::Float64) {
    return std::bit_cast<uint64_t>(
        isInteger ? static_cast<double>(constant.value)
                  : std::bit_cast<float>(static_cast<uint32_t>(constant.value)));
  }
  return constant.value;
}

}  // namespace warpstep::ptx
