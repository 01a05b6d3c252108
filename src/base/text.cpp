#include "base/text.h"

#include <cxxabi.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>

#include "base/error.h"

namespace warpstep {
namespace {

constexpr std::string_view kWhiteSpace = " \t\r\n\f\v";

/// Appends the quoted text that opens at `at` to `word`, and returns the closing quote's index.
size_t readQuoted(std::string_view text, size_t at, std::string& word) {
  const char quote = text[at];
  for (++at; at < text.size(); ++at) {
    if (text[at] == quote) return at;
    const bool escapes = quote == '"' && text[at] == '\\' && at + 1 < text.size() &&
                         contains("\"\\$`", text.substr(at + 1, 1));
    word += text[escapes ? ++at : at];
  }
  throw usageError("a " + std::string(1, quote) + " is never closed in: " + std::string(text),
                   "Close the quote, or put a backslash before it.");
}

}  // namespace

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kWhiteSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kWhiteSpace) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  while (true) {
    const size_t end = text.find(separator);
    fields.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return fields;
    text.remove_prefix(end + 1);
  }
}

std::vector<std::string_view> splitLines(std::string_view text) {
  std::vector<std::string_view> lines = split(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (std::string_view& line : lines) {
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  return lines;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string shellQuote(std::string_view text) {
  const auto isPlain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("_-+=/.,:@", {&c, 1});
  };
  if (!text.empty() && std::ranges::all_of(text, isPlain)) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::vector<std::string> splitShellWords(std::string_view text) {
  std::vector<std::string> words;
  bool inWord = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (contains(kWhiteSpace, text.substr(at, 1))) {
      inWord = false;
      continue;
    }
    if (!inWord) words.emplace_back();
    inWord = true;
    if (text[at] == '\'' || text[at] == '"') {
      at = readQuoted(text, at, words.back());
    } else {
      words.back() += text[text[at] == '\\' && at + 1 < text.size() ? ++at : at];
    }
  }
  return words;
}

std::string demangle(const std::string& symbol) {
  // Without this test a function named "f" would come back as the type "float".
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

std::string_view functionName(std::string_view signature) {
  // Read from the right: the last bracket outside template arguments closes the parameters,
  // and the last space outside all brackets ends the return type.
  if (signature.ends_with(") const")) signature.remove_suffix(6);
  size_t end = signature.size();
  int depth = 0;
  for (size_t at = end; at-- > 0;) {
    const char c = signature[at];
    if (c == ')' || c == '>') ++depth;
    if (c == '(' || c == '<') --depth;
    if (depth != 0) continue;
    if (c == '(' && end == signature.size() && signature.back() == ')') {
      end = at;
      if (contains(signature.substr(0, end), "operator")) break;
    }
    if (c == ' ') return signature.substr(at + 1, end - at - 1);
  }
  return signature.substr(0, end);
}

}  // namespace warpstep
