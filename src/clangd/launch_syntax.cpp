#include "clangd/launch_syntax.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace warpstep::clangd {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
/// How far the two ends of a launch's configuration may be apart.
constexpr size_t kLongestConfiguration = 2000;

/// The end of the comment or literal that starts at `at`; `at` if none does.
size_t endOfProse(std::string_view text, size_t at) {
  const std::string_view rest = text.substr(at);
  const auto past = [&](std::string_view end) {
    const size_t found = text.find(end, at + 2);
    return found == kNowhere ? text.size() : found + end.size();
  };
  if (rest.starts_with("//")) return std::min(text.find('\n', at), text.size());
  if (rest.starts_with("/*")) return past("*/");
  if (rest.starts_with("R\"")) {
    return past(")" + std::string(textBetween(rest.substr(0, 20), "\"", "(")) + "\"");
  }
  const bool separatesDigits =
      at > 0 && std::isdigit(static_cast<unsigned char>(text[at - 1])) != 0;
  if (rest[0] != '"' && (rest[0] != '\'' || separatesDigits)) return at;
  size_t end = at + 1;
  while (end < text.size() && text[end] != rest[0] && text[end] != '\n') {
    end += text[end] == '\\' ? 2 : 1;
  }
  return std::min(end + 1, text.size());
}

/// The end of three `mark`s at `at` with only blanks between them.
size_t endOfTriple(std::string_view code, size_t at, char mark) {
  for (int count = 0; count < 3; ++count) {
    if (count > 0) at = code.find_first_not_of(" \t", at);
    if (at >= code.size() || code[at] != mark) return kNowhere;
    ++at;
  }
  return at;
}

bool opensLaunch(std::string_view code, size_t at) {
  return endOfTriple(code, at, '<') != kNowhere && !trim(code.substr(0, at)).ends_with("operator");
}

}  // namespace

std::string codeOnly(std::string_view text) {
  std::string code(text);
  for (size_t at = 0; at < text.size();) {
    const size_t end = contains("/\"'R", text.substr(at, 1)) ? endOfProse(text, at) : at;
    if (end == at) ++at;
    for (; at < end; ++at) code[at] = text[at] == '\n' ? '\n' : ' ';
  }
  return code;
}

std::string joinChevrons(std::string_view text) {
  std::string joined(text);
  const std::string code = codeOnly(text);
  for (size_t open = code.find('<'); open != kNowhere; open = code.find('<', open + 1)) {
    if (!opensLaunch(code, open)) continue;
    const size_t start = endOfTriple(code, open, '<');
    const size_t limit = std::min(code.size(), start + kLongestConfiguration);
    for (size_t close = start; close < limit && code[close] != ';'; ++close) {
      const size_t end = endOfTriple(code, close, '>');
      if (end == kNowhere || !trim(std::string_view(code).substr(end)).starts_with('(')) continue;
      joined.replace(open, start - open, "<<<" + std::string(start - open - 3, ' '));
      joined.replace(close, end - close, std::string(end - close - 3, ' ') + ">>>");
      break;
    }
    open = start - 1;
  }
  return joined;
}

std::optional<int> launchParameterAt(std::string_view text, size_t offset) {
  const std::string code = codeOnly(text.substr(0, offset));
  const size_t limit = code.size() - std::min(code.size(), kLongestConfiguration);
  int depth = 0;
  int commas = 0;
  for (size_t at = code.size(); at-- > limit;) {
    if (opensLaunch(code, at)) return commas;
    if (contains(")]}", {&code[at], 1})) ++depth;
    if (contains("([{", {&code[at], 1})) --depth;
    if (depth < 0 || code[at] == ';' || endOfTriple(code, at, '>') != kNowhere) break;
    if (depth == 0 && code[at] == ',') ++commas;
  }
  return std::nullopt;
}

}  // namespace warpstep::clangd
