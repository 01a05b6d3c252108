#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace warpstep::clangd {

/// Bytes `begin` up to `end` of a text.
struct Span {
  size_t begin = 0;
  size_t end = 0;

  bool contains(size_t offset) const { return begin <= offset && offset <= end; }
};

bool isIdentifierCharacter(char c);

/// A file's text, and the way between its bytes and the protocol's UTF-16 positions.
class Document {
 public:
  explicit Document(std::string text = {});

  const std::string& text() const { return text_; }
  std::string_view textOf(Span span) const;

  /// A position past the end of its line, or of the text, means that end.
  size_t offsetOf(const Json& position) const;
  Span spanOf(const Json& range) const;
  Json positionOf(size_t offset) const;
  Json rangeOf(Span span) const;

  size_t lineStart(size_t offset) const { return lineStarts_[lineOf(offset)]; }
  /// The identifier that `offset` is in or next to; empty if there is none.
  Span wordAt(size_t offset) const;

  /// After one of the `contentChanges` of a `didChange`.
  Document changed(const Json& change) const;
  /// After a list of `TextEdit`s.
  Document edited(const Json& edits) const;

 private:
  size_t lineOf(size_t offset) const;

  std::string text_;
  std::vector<size_t> lineStarts_;
};

}  // namespace warpstep::clangd
