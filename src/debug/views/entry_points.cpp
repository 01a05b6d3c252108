#include "debug/views/entry_points.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "debug/views/source_tokens.h"

namespace warpstep::debug {
namespace {

/// Bounds the search, which would otherwise be quadratic in text that is not C++.
constexpr size_t kMostTokensBeforeBody = 1000;

/// The name of the function whose definition `tokens` start within; nothing for a declaration.
std::optional<SourceToken> definedName(std::span<const SourceToken> tokens) {
  tokens = tokens.first(std::min(tokens.size(), kMostTokensBeforeBody));
  std::optional<SourceToken> name;
  int angles = 0;
  for (size_t at = 0; at < tokens.size() && tokens[at].text != ";"; ++at) {
    const std::string_view text = tokens[at].text;
    if (text == "{") return name;
    angles += text == "<" ? 1 : (text == ">" ? -1 : 0);
    if (text == "(") at = closingBracket(tokens, at);
    // Attributes such as __launch_bounds__(256) may come before the name or after the parameters.
    const bool isAttribute = text.starts_with("__") && text.ends_with("__");
    if (angles > 0 || isAttribute || at + 1 >= tokens.size() || !tokens[at].isName()) continue;
    const std::string_view next = tokens[at + 1].text;
    if ((next == "(" || next == "<") && text != "noexcept") name = tokens[at];
  }
  return std::nullopt;
}

}  // namespace

std::vector<EntryPoint> findEntryPoints(std::string_view source) {
  if (source.size() > kMaxOutlinedBytes) throw Error("the source is larger than 16 MiB");
  const std::vector<SourceToken> tokens = scanSource(source);
  std::vector<EntryPoint> points;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const bool isKernel = tokens[at].text == "__global__";
    const bool isMain = tokens[at].text == "main" && at > 0 &&
                        (tokens[at - 1].text == "int" || tokens[at - 1].text == "auto");
    if (!isKernel && !isMain) continue;
    const std::optional<SourceToken> name = definedName(std::span(tokens).subspan(at));
    if (name) points.push_back({std::string(name->text), name->line, isKernel});
  }
  return points;
}

}  // namespace warpstep::debug
