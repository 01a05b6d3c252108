#include "debug/host/gdb_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/text.h"

namespace warpstep::debug {
namespace {

constexpr size_t kSummaryBytes = 160;

bool isDigit(char c) {
  return c >= '0' && c <= '9';
}

/// gdb prints a float with 9 digits and a double with 17, needed or not.
std::string shortestNumber(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool isFraction = text.find_first_of(".e") != std::string_view::npos;
  if (error != std::errc() || end != text.data() + text.size() || !isFraction) {
    return std::string(text);
  }
  const auto single = static_cast<float>(value);
  return fmt::format("{:.9g}", single) == text ? fmt::format("{}", single)
                                               : fmt::format("{}", value);
}

/// Applies `rewrite` to what lies between the strings in `text`.
std::string outsideStrings(std::string_view text, std::string (*rewrite)(std::string_view)) {
  std::string result;
  while (!text.empty()) {
    const size_t open = std::min(text.find('"'), text.size());
    size_t close = open + 1;
    while (close < text.size() && text[close] != '"') close += text[close] == '\\' ? 2 : 1;
    result += rewrite(text.substr(0, open));
    result += text.substr(open, close + 1 - open);
    text.remove_prefix(std::min(close + 1, text.size()));
  }
  return result;
}

std::string withShortestNumbers(std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    const bool startsWord = at == 0 || contains("{ -", text.substr(at - 1, 1));
    if (!startsWord || !isDigit(text[at])) {
      result += text[at++];
      continue;
    }
    const size_t end = std::min(text.find_first_of(",} ", at), text.size());
    result += shortestNumber(text.substr(at, end - at));
    at = end;
  }
  return result;
}

/// cuda-gdb takes null, and addresses close to it, for places in a device function that the card
/// has not loaded: `0x0 <twice(int)>`.
std::string withoutSymbolsNearNull(std::string_view value) {
  constexpr size_t kMaxDigits = 4;
  std::string text(value);
  for (size_t at = 0; (at = text.find("0x", at)) != std::string::npos; at += 2) {
    const size_t open = text.find_first_not_of("0123456789abcdef", at + 2);
    if (open > at + 2 + kMaxDigits || text.compare(open, 2, " <") != 0) continue;
    if (text.compare(open, 8, " <error:") == 0) continue;
    int depth = 0;
    size_t end = open + 1;
    do {
      depth += static_cast<int>(text[end] == '<') - static_cast<int>(text[end] == '>');
    } while (++end < text.size() && depth > 0);
    if (depth == 0) text.erase(open, end - open);
  }
  return text;
}

std::string_view withoutReference(std::string_view value) {
  const size_t address = value.starts_with('(') ? value.find(") @0x") : 0;
  if (address == std::string_view::npos) return value;
  const std::string_view rest = value.substr(address == 0 ? 0 : address + 2);
  const size_t colon = rest.find(": ");
  return rest.starts_with("@0x") && colon != std::string_view::npos ? rest.substr(colon + 2)
                                                                    : value;
}

}  // namespace

std::string plainType(std::string_view type) {
  std::string plain;
  for (size_t at = 0; at < type.size(); ++at) {
    if (type[at] != '@') {
      plain += type[at];
      continue;
    }
    at = std::min(type.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at + 1), type.size());
    if (at < type.size() && type[at] != ' ') plain += type[at];
  }
  return std::string(trim(plain));
}

std::string plainValue(std::string_view value, std::string_view type) {
  const std::string unlabelled = outsideStrings(withoutReference(value), withoutSymbolsNearNull);
  value = unlabelled;
  // cuda-gdb says so of a variable that has no register yet, also in a build without optimisation.
  if (value == "<optimized out>") return "<no value here>";
  const size_t character = value.find(" '");
  if (value.ends_with('\'') && parseInteger<int64_t>(value.substr(0, character))) {
    return std::string(value.substr(0, character));
  }
  if (type.ends_with('*') || value.starts_with("0x")) return std::string(value);
  std::string plain = outsideStrings(value, withShortestNumbers);
  const size_t cut = plain.rfind(", ", kSummaryBytes);
  if (plain.size() > kSummaryBytes && plain.starts_with('{') && cut != std::string::npos) {
    plain.resize(cut);
    const auto open = std::ranges::count(plain, '{') - std::ranges::count(plain, '}');
    plain += ", …" + std::string(std::max<ptrdiff_t>(open, 1), '}');
  }
  return plain;
}

bool isNvccs(std::string_view function) {
  return function.starts_with("__nv_") || function.starts_with("__sti____cuda");
}

std::string asOperand(const std::string& expression) {
  const auto isPlain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '[' || c == ']';
  };
  return std::ranges::all_of(expression, isPlain) ? expression : "(" + expression + ")";
}

}  // namespace warpstep::debug
