#include "gdb/mi.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace warpstep::gdb {
namespace {

/// Each method consumes what it names from the front of the line, or returns false.
class Parser {
 public:
  explicit Parser(std::string_view line) : rest_(line) {}

  bool atEnd() const { return rest_.empty(); }

  bool take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view takeUntil(size_t end) {
    const std::string_view taken = rest_.substr(0, end);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view digits() { return takeUntil(rest_.find_first_not_of("0123456789")); }
  std::string_view word() { return takeUntil(rest_.find_first_of(",=\"{}[]")); }

  bool string(std::string& text) {
    if (!take('"')) return false;
    while (true) {
      text += takeUntil(rest_.find_first_of("\"\\"));
      if (take('"')) return true;
      if (!take('\\') || atEnd()) return false;
      text += escaped();
    }
  }

  /// gdb leaves the name out in places where its own grammar wants one, so it is always optional.
  bool item(Value& value, int depth) {
    value.name = word();
    if (!value.name.empty() && !take('=')) return false;
    if (take('{')) return items(value, '}', depth + 1);
    if (take('[')) return items(value, ']', depth + 1);
    return string(value.text);
  }

 private:
  bool items(Value& value, char closer, int depth) {
    if (depth > kMaxNesting) return false;
    if (take(closer)) return true;
    do {
      if (!item(value.items.emplace_back(), depth)) return false;
    } while (take(','));
    return take(closer);
  }

  char escaped() {
    const std::string_view octal =
        takeUntil(std::min<size_t>(rest_.find_first_not_of("01234567"), 3));
    if (!octal.empty()) return static_cast<char>(*parseInteger<int>(octal, 8));
    const char letter = takeUntil(1).front();
    const size_t known = std::string_view("abefnrtv").find(letter);
    return known == std::string_view::npos ? letter : "\a\b\x1b\f\n\r\t\v"[known];
  }

  std::string_view rest_;
};

std::optional<Record::Kind> takeKind(Parser& parser) {
  if (parser.take('^')) return Record::Kind::Result;
  if (parser.take('*')) return Record::Kind::Execution;
  if (parser.take('=') || parser.take('+')) return Record::Kind::Notification;
  if (parser.take('~') || parser.take('@')) return Record::Kind::Console;
  if (parser.take('&')) return Record::Kind::Log;
  return std::nullopt;
}

}  // namespace

const Value& Value::operator[](std::string_view member) const {
  static const Value kMissing;
  const auto found = std::ranges::find(items, member, &Value::name);
  return found == items.end() ? kMissing : *found;
}

bool Value::has(std::string_view member) const {
  return std::ranges::find(items, member, &Value::name) != items.end();
}

uint64_t Value::number() const {
  return parseInteger<uint64_t>(text, text.starts_with("0x") ? 16 : 10).value_or(0);
}

std::optional<Record> parseRecord(std::string_view line) {
  if (line.size() > kMaxLineBytes) return std::nullopt;
  Parser parser(line);
  Record record;
  record.token = parseInteger<uint64_t>(parser.digits());
  const std::optional<Record::Kind> kind = takeKind(parser);
  if (!kind) return std::nullopt;
  record.kind = *kind;
  if (kind == Record::Kind::Console || kind == Record::Kind::Log) {
    if (!parser.string(record.text)) return std::nullopt;
  } else {
    record.text = parser.word();
    while (parser.take(',')) {
      if (!parser.item(record.results.items.emplace_back(), 0)) return std::nullopt;
    }
  }
  if (!parser.atEnd()) return std::nullopt;
  return record;
}

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < ' ') {
      quoted += fmt::format("\\{:03o}", c);
      continue;
    }
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

}  // namespace warpstep::gdb
