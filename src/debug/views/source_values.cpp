#include "debug/views/source_values.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "debug/views/source_tokens.h"
#include "debug/views/value_text.h"

namespace warpstep::debug {
namespace {

using Tokens = std::span<const SourceToken>;

constexpr int kMostLinesAbove = 60;
constexpr size_t kMostEvaluations = 64;
constexpr size_t kLongestInlineValue = 40;
constexpr size_t kMostMembers = 200;

bool is(Tokens tokens, size_t at, std::string_view text) {
  return at < tokens.size() && tokens[at].text == text;
}

bool selectsMember(Tokens tokens, size_t at) {
  return is(tokens, at, ".") || is(tokens, at, "->");
}

std::string textOf(Tokens tokens, size_t first, size_t last) {
  return {tokens[first].text.begin(), tokens[last].text.end()};
}

bool hasSideEffects(Tokens tokens, size_t first, size_t last) {
  for (size_t at = first; at <= last; ++at) {
    if (is(tokens, at, "=") || is(tokens, at, "++") || is(tokens, at, "--")) return true;
    if (at < last && tokens[at].isName() && is(tokens, at + 1, "(")) return true;
  }
  return false;
}

/// The last token of the members and subscripts that follow the name at `at`.
size_t endOfChain(Tokens tokens, size_t at, bool members, bool subscripts) {
  while (true) {
    if (members && selectsMember(tokens, at + 1) && at + 2 < tokens.size() &&
        tokens[at + 2].isName() && !is(tokens, at + 3, "(")) {
      at += 2;
      continue;
    }
    if (!subscripts || !is(tokens, at + 1, "[")) return at;
    const size_t close = closingBracket(tokens, at + 1);
    if (close == tokens.size() || hasSideEffects(tokens, at + 1, close)) return at;
    at = close;
  }
}

/// The first token of `a[i].b->name`; nothing if that is not a name or has side effects.
std::optional<size_t> startOfChain(Tokens tokens, size_t name) {
  size_t at = name;
  while (at >= 2 && (selectsMember(tokens, at - 1) || is(tokens, at - 1, "::"))) {
    at -= 2;
    for (int depth = 0; at > 0 && (depth > 0 || is(tokens, at, "]")); --at) {
      depth += is(tokens, at, "]") ? 1 : (is(tokens, at, "[") ? -1 : 0);
    }
  }
  if (!tokens[at].isName() || hasSideEffects(tokens, at, name)) return std::nullopt;
  return at;
}

std::optional<Variable> tryToEvaluate(Inspector& inspector, FrameId frame,
                                      const std::string& expression) {
  try {
    return inspector.evaluate(frame, expression);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<Variable> variablesInScope(Inspector& inspector, FrameId frame) {
  std::vector<Variable> all;
  for (const Scope scope : {Scope::Locals, Scope::Arguments, Scope::Shared, Scope::Builtins}) {
    if (frame.thread != kFocusedThread && scope == Scope::Shared) break;
    std::ranges::move(inspector.variables(frame, scope), std::back_inserter(all));
  }
  return all;
}

/// The tokens from the function's name to the end of the line where it stands.
Tokens tokensSoFar(Tokens tokens, const Frame& frame) {
  std::string_view name = frame.function;
  if (name.ends_with('>')) name = name.substr(0, name.find('<', name.rfind(">::") + 1));
  name = name.substr(name.rfind(':') + 1);
  const size_t end =
      std::ranges::upper_bound(tokens, frame.source.line, {}, &SourceToken::line) - tokens.begin();
  size_t start = end;
  while (start > 0 && tokens[start - 1].line >= frame.source.line - kMostLinesAbove) {
    --start;
    if (tokens[start].text == name && is(tokens, start + 1, "(")) break;
  }
  return tokens.subspan(start, end - start);
}

/// An address says little, unless it is null.
bool isWorthShowing(const Variable& variable) {
  return !variable.value.starts_with('<') && variable.value.size() <= kLongestInlineValue &&
         pointerValue(variable).value_or(0) == 0;
}

/// A name after a type is being declared, and on the stopped line it has no value yet.
bool isDeclaredAt(Tokens tokens, size_t at) {
  return at > 0 && tokens[at - 1].isName() && !is(tokens, at - 1, "return") &&
         !is(tokens, at - 1, "else");
}

}  // namespace

std::vector<InlineValues> inlineValues(Inspector& inspector, FrameId frame) {
  const std::vector<Frame> stack = inspector.stack(frame.thread);
  if (static_cast<size_t>(frame.level) >= stack.size()) return {};
  const Frame& where = stack[frame.level];
  if (std::error_code ignored; !fs::is_regular_file(where.source.file, ignored)) return {};
  const std::string source = readFile(where.source.file);
  const std::vector<SourceToken> all = scanSource(source);
  const Tokens tokens = tokensSoFar(all, where);

  std::map<std::string, Variable, std::less<>> known;
  for (const Variable& variable : variablesInScope(inspector, frame)) {
    known.emplace(variable.name, variable);
  }
  std::vector<InlineValues> lines;
  std::set<std::string> shown;
  for (size_t at = 0; at < tokens.size() && shown.size() < kMostEvaluations; ++at) {
    const auto variable = known.find(tokens[at].text);
    if (variable == known.end() || (at > 0 && selectsMember(tokens, at - 1))) continue;
    const int line = tokens[at].line;
    const bool isLast = line == where.source.line;
    const size_t end = endOfChain(tokens, at, true, isLast);
    const std::string expression = textOf(tokens, at, end);
    if (!shown.insert(expression).second || (isLast && isDeclaredAt(tokens, at))) continue;
    const std::optional<Variable> value =
        end == at ? variable->second : tryToEvaluate(inspector, frame, expression);
    if (!value || !isWorthShowing(*value)) continue;
    if (lines.empty() || lines.back().line != line) lines.push_back({line});
    lines.back().text +=
        (lines.back().text.empty() ? "" : ", ") + expression + " = " + value->value;
  }
  return lines;
}

std::optional<HoveredValue> valueAt(Inspector& inspector, FrameId frame, std::string_view line,
                                    size_t offset) {
  const std::vector<SourceToken> tokens = scanSource(line);
  const size_t name = std::ranges::find_if(tokens,
                                           [&](const SourceToken& token) {
                                             const size_t start = token.text.data() - line.data();
                                             return token.isName() && start <= offset &&
                                                    offset <= start + token.text.size();
                                           }) -
                      tokens.begin();
  if (name == tokens.size() || is(tokens, name + 1, "(")) return std::nullopt;
  const std::optional<size_t> start = startOfChain(tokens, name);
  if (!start) return std::nullopt;
  const std::string bare = textOf(tokens, *start, name);
  const std::optional<Variable> value = tryToEvaluate(inspector, frame, bare);
  if (!value) return std::nullopt;

  const bool isArray = value->isArray || pointerValue(*value).value_or(0) != 0;
  HoveredValue hovered{bare, *value, isArray ? bare : ""};
  const size_t end = endOfChain(tokens, name, false, !isDeclaredAt(tokens, name));
  if (end == name) return hovered;
  const std::string element = textOf(tokens, *start, end);
  if (const std::optional<Variable> part = tryToEvaluate(inspector, frame, element)) {
    return HoveredValue{element, *part, hovered.array};
  }
  return hovered;
}

std::vector<Variable> completeName(Inspector& inspector, FrameId frame, std::string_view typed) {
  // The added letter makes the last token a name even where none has been begun.
  const std::string text = std::string(typed) + "x";
  const std::vector<SourceToken> tokens = scanSource(text);
  if (tokens.empty() || !tokens.back().isName()) return {};
  const size_t name = tokens.size() - 1;
  const std::optional<size_t> start = startOfChain(tokens, name);
  if (!start) return {};

  std::vector<Variable> names;
  if (*start == name) {
    names = variablesInScope(inspector, frame);
  } else {
    const std::string owner =
        (is(tokens, name - 1, "->") ? "*" : "") + textOf(tokens, *start, name - 2);
    const std::optional<Variable> value = tryToEvaluate(inspector, frame, owner);
    if (!value || value->isArray || !value->children) return {};
    names = value->children(0, std::min(value->childCount, kMostMembers));
  }
  const std::string_view prefix = tokens.back().text.substr(0, tokens.back().text.size() - 1);
  std::erase_if(names, [&](const Variable& it) { return !it.name.starts_with(prefix); });
  return names;
}

}  // namespace warpstep::debug
