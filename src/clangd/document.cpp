#include "clangd/document.h"

#include <algorithm>
#include <cctype>

namespace warpstep::clangd {
namespace {

/// How many UTF-16 code units the character has that starts with `byte`; 0 within a character.
int codeUnits(char byte) {
  const auto value = static_cast<unsigned char>(byte);
  return value >= 0xF0 ? 2 : (value & 0xC0) == 0x80 ? 0 : 1;
}

}  // namespace

bool isIdentifierCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

Document::Document(std::string text) : text_(std::move(text)), lineStarts_{0} {
  for (size_t at = text_.find('\n'); at != std::string::npos; at = text_.find('\n', at + 1)) {
    lineStarts_.push_back(at + 1);
  }
}

std::string_view Document::textOf(Span span) const {
  return std::string_view(text_).substr(span.begin, span.end - span.begin);
}

size_t Document::offsetOf(const Json& position) const {
  const auto line = static_cast<size_t>(position["line"].integer(0));
  if (line >= lineStarts_.size()) return text_.size();
  size_t at = lineStarts_[line];
  int64_t left = position["character"].integer(0);
  while (at < text_.size() && text_[at] != '\n' && text_.compare(at, 2, "\r\n") != 0 &&
         (left > 0 || codeUnits(text_[at]) == 0)) {
    left -= codeUnits(text_[at++]);
  }
  return at;
}

Span Document::spanOf(const Json& range) const {
  const size_t begin = offsetOf(range["start"]);
  return {begin, std::max(begin, offsetOf(range["end"]))};
}

size_t Document::lineOf(size_t offset) const {
  return std::ranges::upper_bound(lineStarts_, offset) - lineStarts_.begin() - 1;
}

Json Document::positionOf(size_t offset) const {
  int column = 0;
  for (const char byte : textOf({lineStart(offset), offset})) column += codeUnits(byte);
  return {{"line", lineOf(offset)}, {"character", column}};
}

Json Document::rangeOf(Span span) const {
  return {{"start", positionOf(span.begin)}, {"end", positionOf(span.end)}};
}

Span Document::wordAt(size_t offset) const {
  Span word = {offset, offset};
  while (word.begin > 0 && isIdentifierCharacter(text_[word.begin - 1])) --word.begin;
  while (word.end < text_.size() && isIdentifierCharacter(text_[word.end])) ++word.end;
  return word;
}

Document Document::changed(const Json& change) const {
  if (change["range"].isNull()) return Document(change["text"].text());
  return edited(std::vector{change.with({{"newText", change["text"]}})});
}

Document Document::edited(const Json& edits) const {
  std::vector<std::pair<Span, std::string>> ordered;
  for (const Json& edit : edits.items()) {
    ordered.emplace_back(spanOf(edit["range"]), edit["newText"].text());
  }
  std::ranges::stable_sort(ordered, {}, [](const auto& edit) { return edit.first.begin; });
  std::string result;
  size_t copied = 0;
  for (const auto& [span, replacement] : ordered) {
    if (span.begin > copied) result += textOf({copied, span.begin});
    result += replacement;
    copied = std::max(copied, span.end);
  }
  return Document(result + text_.substr(copied));
}

}  // namespace warpstep::clangd
