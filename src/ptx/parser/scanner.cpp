#include "ptx/parser/scanner.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace warpstep::ptx {
namespace {

bool isDigit(char c) {
  return c >= '0' && c <= '9';
}

bool isLetter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

/// The characters that `braces` must look at.
constexpr std::array<bool, 256> kStructural = [] {
  std::array<bool, 256> table{};
  for (const char c : {'{', '}', '/', '"'}) table[c] = true;
  return table;
}();

}  // namespace

bool Scanner::skipComment() {
  const std::string_view rest(at_, end_);
  if (rest.starts_with("//")) {
    at_ += std::min(rest.find('\n'), rest.size());
    return true;
  }
  if (!rest.starts_with("/*")) return false;
  const size_t close = rest.find("*/", 2);
  if (close == std::string_view::npos) fail("a comment is never closed");
  at_ += close + 2;
  return true;
}

void Scanner::skipBlanks() {
  do {
    while (at_ < end_ && static_cast<unsigned char>(*at_) <= ' ') ++at_;
  } while (at_ < end_ && *at_ == '/' && skipComment());
}

void Scanner::skipWordCharacters() {
  while (at_ < end_ && (isLetter(*at_) || isDigit(*at_))) ++at_;
}

char Scanner::peek() {
  skipBlanks();
  return at_ < end_ ? *at_ : '\0';
}

bool Scanner::atEnd() {
  return peek() == '\0';
}

bool Scanner::atIdentifier() {
  const char next = peek();
  return isLetter(next) || next == '%';
}

bool Scanner::atDigit() {
  return isDigit(peek());
}

bool Scanner::accept(char wanted) {
  if (peek() != wanted) return false;
  ++at_;
  return true;
}

bool Scanner::accept(std::string_view wanted) {
  if (peek() != wanted.front() || !std::string_view(at_, end_).starts_with(wanted)) return false;
  at_ += wanted.size();
  return true;
}

void Scanner::expect(char wanted) {
  if (!accept(wanted)) fail(fmt::format("expected '{}'", wanted));
}

std::string_view Scanner::identifier() {
  if (!atIdentifier()) fail("expected a name");
  const char* start = at_++;
  skipWordCharacters();
  return {start, at_};
}

std::string_view Scanner::dottedName() {
  const char* start = identifier().data();
  while (at_ + 1 < end_ && (*at_ == '.' || (at_[0] == ':' && at_[1] == ':'))) {
    at_ += *at_ == '.' ? 1 : 2;
    skipWordCharacters();
  }
  return {start, at_};
}

std::string_view Scanner::directive() {
  if (!accept('.')) return {};
  const char* start = at_;
  skipWordCharacters();
  if (start == at_) fail("expected a word after the dot");
  return {start, at_};
}

std::string_view Scanner::numberText() {
  if (!atDigit()) fail("expected a number");
  const char* start = at_;
  const bool isDecimal = at_ + 1 == end_ || !isLetter(at_[1]) || at_[1] == 'e';
  const auto isExponentSign = [&] {
    return isDecimal && (*at_ == '+' || *at_ == '-') && (at_[-1] == 'e' || at_[-1] == 'E');
  };
  while (at_ < end_ && (isDigit(*at_) || isLetter(*at_) || *at_ == '.' || isExponentSign())) ++at_;
  return {start, at_};
}

uint64_t Scanner::unsignedInteger() {
  std::string_view text = numberText();
  if (text.ends_with('U')) text.remove_suffix(1);
  int base = 10;
  if (text.size() > 1 && text[0] == '0') {
    const char prefix = static_cast<char>(text[1] | ' ');
    base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : 8;
    text.remove_prefix(base == 8 ? 1 : 2);
  }
  const auto value = parseInteger<uint64_t>(text, base);
  if (!value) fail("expected an integer of at most 64 bits");
  return *value;
}

char Scanner::escapedCharacter() {
  int code = 0;
  int digits = 0;
  for (; digits < 3 && at_ < end_ && *at_ >= '0' && *at_ <= '7'; ++digits) {
    code = code * 8 + (*at_++ - '0');
  }
  if (digits > 0 || at_ == end_) return static_cast<char>(code);
  const char letter = *at_++;
  return letter == 'n' ? '\n' : letter == 't' ? '\t' : letter;
}

std::string Scanner::quotedString() {
  expect('"');
  std::string text;
  while (at_ < end_ && *at_ != '"') {
    const char next = *at_++;
    text += next == '\\' ? escapedCharacter() : next;
  }
  expect('"');
  return text;
}

std::string_view Scanner::braces() {
  expect('{');
  const char* start = at_ - 1;
  for (size_t depth = 1; depth > 0;) {
    at_ = std::find_if(at_, end_, [](unsigned char c) { return kStructural[c]; });
    if (at_ == end_) {
      at_ = start;
      fail("this '{' is never closed");
    }
    if (*at_ == '"') {
      quotedString();
    } else if (!skipComment()) {
      if (*at_ == '{') ++depth;
      if (*at_ == '}') --depth;
      ++at_;
    }
  }
  return {start, at_};
}

void Scanner::skipPast(char last) {
  const void* found = std::memchr(at_, last, end_ - at_);
  if (found == nullptr) fail(fmt::format("expected '{}'", last));
  at_ = static_cast<const char*>(found) + 1;
}

void Scanner::fail(const std::string& problem) const {
  constexpr size_t kExcerptLength = 40;
  const std::string_view rest(at_, end_);
  const std::string_view excerpt = rest.substr(0, std::min(rest.find('\n'), kExcerptLength));
  throw Error(fmt::format("cannot read line {} of the program's PTX: {}, before \"{}\"",
                          module_.lineOf(rest), problem, excerpt),
              "If nvcc wrote this PTX, please report it; --device gpu does not need to read it.");
}

}  // namespace warpstep::ptx
