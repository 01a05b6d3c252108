#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpstep {

std::string_view trim(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Keeps empty fields.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Lines without their LF or CRLF.
std::vector<std::string_view> splitLines(std::string_view text);

std::string join(std::span<const std::string> parts, std::string_view separator);

std::string replaceAll(std::string_view text, std::string_view from, std::string_view to);

/// What lies between the first `open` and the next `close`; empty if either is missing.
std::string_view textBetween(std::string_view text, std::string_view open, std::string_view close);

/// The candidate that `word` is most likely a slip of the hand for, if any is close.
std::optional<std::string> closestWord(std::string_view word,
                                       std::span<const std::string> candidates);

/// Nothing unless all of `text` is a number that fits. Base 16 accepts a leading "0x".
template <typename Integer>
std::optional<Integer> parseInteger(std::string_view text, int base = 10) {
  if (base == 16 && text.starts_with("0x")) text.remove_prefix(2);
  Integer value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// One word for a POSIX shell, whatever `text` holds.
std::string shellQuote(std::string_view text);

/// Splits at white space, honouring a shell's quotes and backslashes. Expands nothing.
/// Throws Error at an unclosed quote.
std::vector<std::string> splitShellWords(std::string_view text);

/// The C++ spelling of a linker symbol, with its parameters; `symbol` itself if it is not mangled.
std::string demangle(const std::string& symbol);

/// A demangled function without return type and parameters: "ns::multiply<float>".
std::string_view functionName(std::string_view signature);

}  // namespace warpstep
