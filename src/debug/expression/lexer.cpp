#include "debug/expression/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>

#include "base/text.h"
#include "debug/expression/types.h"

namespace warpstep::debug::expression {
namespace {

/// Longer ones first.
constexpr std::string_view kOperators[] = {
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++",
    "--",  "->",  "::", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="};

bool isDigit(char c) {
  return c >= '0' && c <= '9';
}

bool isNameCharacter(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

Error badLiteral(std::string_view text) {
  return usageError(fmt::format("`{}` is not a literal that C can hold", text));
}

size_t numberLength(std::string_view text) {
  const bool isHex = text.starts_with("0x") || text.starts_with("0X");
  size_t end = 1;
  for (; end < text.size(); ++end) {
    const bool followsExponent = contains(isHex ? "pP" : "eE", text.substr(end - 1, 1));
    const bool isSign = followsExponent && (text[end] == '+' || text[end] == '-');
    if (!isNameCharacter(text[end]) && text[end] != '.' && text[end] != '\'' && !isSign) break;
  }
  return end;
}

template <typename Real>
Token readReal(std::string_view text, std::string_view digits, const Type& type) {
  const bool isHex = digits.starts_with("0x");
  if (isHex) digits.remove_prefix(2);
  Real value = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), value,
                      isHex ? std::chars_format::hex : std::chars_format::general);
  if (error != std::errc() || end != digits.data() + digits.size()) throw badLiteral(text);
  return {Token::Kind::Literal, text, &type, fromDouble(value)};
}

Token readInteger(std::string_view text, std::string_view digits) {
  const std::string_view suffix = digits.substr(digits.find_last_not_of("ul") + 1);
  digits.remove_suffix(suffix.size());
  const int base = digits.starts_with("0x")   ? 16
                   : digits.starts_with("0b") ? 2
                   : digits.starts_with('0')  ? 8
                                              : 10;
  const std::optional<uint64_t> value =
      parseInteger<uint64_t>(digits.substr(base == 2 ? 2 : 0), base);
  const auto longs = std::ranges::count(suffix, 'l');
  const auto unsigneds = std::ranges::count(suffix, 'u');
  if (!value || longs > 2 || unsigneds > 1) throw badLiteral(text);

  // The first type of C's list that holds it.
  const bool mayBeUnsigned = unsigneds == 1 || base != 10;
  std::string name = longs == 2 ? "long long" : "long";
  uint64_t largest = std::numeric_limits<int64_t>::max();
  if (longs == 0 && *value <= (mayBeUnsigned ? UINT32_MAX : INT32_MAX)) {
    name = "int";
    largest = INT32_MAX;
  }
  if (unsigneds == 1 || *value > largest) name = "unsigned " + name;
  return {Token::Kind::Literal, text, findBuiltinType(name), *value};
}

Token readNumber(std::string_view text) {
  std::string lowered;
  for (const char c : text) {
    if (c != '\'') lowered += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  std::string_view digits = lowered;
  if (digits.find_first_of(digits.starts_with("0x") ? "p" : ".e") == std::string_view::npos) {
    return readInteger(text, digits);
  }
  const bool isFloat = digits.ends_with('f');
  if (isFloat || digits.ends_with('l')) digits.remove_suffix(1);
  return isFloat ? readReal<float>(text, digits, floatType())
                 : readReal<double>(text, digits, doubleType());
}

std::optional<uint8_t> readEscape(std::string_view escape) {
  constexpr std::string_view kLetters = "ntrabfv\\'\"?";
  constexpr std::string_view kMeanings = "\n\t\r\a\b\f\v\\'\"?";
  if (escape.size() == 1 && contains(kLetters, escape)) return kMeanings[kLetters.find(escape)];
  if (escape.starts_with('x')) return parseInteger<uint8_t>(escape.substr(1), 16);
  return parseInteger<uint8_t>(escape, 8);
}

Token readCharacter(std::string_view rest) {
  const size_t close = rest.find('\'', rest.starts_with("'\\") ? 3 : 2);
  if (close == std::string_view::npos) throw badLiteral(rest);
  const std::string_view text = rest.substr(0, close + 1);
  std::optional<uint8_t> code;
  if (text[1] == '\\') {
    code = readEscape(text.substr(2, close - 2));
  } else if (close == 2) {
    code = text[1];
  }
  if (!code) throw badLiteral(text);
  const Type* type = findBuiltinType("char");
  return {Token::Kind::Literal, text, type, decode(*type, *code)};
}

Token readToken(std::string_view rest) {
  if (isDigit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && isDigit(rest[1]))) {
    return readNumber(rest.substr(0, numberLength(rest)));
  }
  if (isNameCharacter(rest[0])) {
    const auto length = std::ranges::find_if_not(rest, isNameCharacter) - rest.begin();
    return {Token::Kind::Name, rest.substr(0, length)};
  }
  if (rest[0] == '\'') return readCharacter(rest);
  if (rest[0] == '"') {
    throw usageError("string literals are not supported in a kernel's expressions",
                     "Compare characters instead, as in text[0] == 'a'.");
  }
  for (const std::string_view spelling : kOperators) {
    if (rest.starts_with(spelling)) {
      return {Token::Kind::Punctuation, rest.substr(0, spelling.size())};
    }
  }
  if (!contains("+-*/%&|^~!<>=?:,.()[]@", rest.substr(0, 1))) {
    throw usageError(fmt::format("an expression cannot hold the `{}` in `{}`", rest[0], rest));
  }
  return {Token::Kind::Punctuation, rest.substr(0, 1)};
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  for (text = trim(text); !text.empty(); text = trim(text.substr(tokens.back().text.size()))) {
    tokens.push_back(readToken(text));
  }
  tokens.emplace_back();
  return tokens;
}

}  // namespace warpstep::debug::expression
