#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ptx/module.h"

namespace warpstep::ptx {

inline constexpr unsigned kMaxNesting = 64;

/// Reads the tokens of part of a module's text. Each method first skips blanks and comments, and
/// throws Error, with the line, where it does not find what it needs.
class Scanner {
 public:
  /// `text` lies within the module's.
  Scanner(const Module& module, std::string_view text)
      : module_(module), at_(text.data()), end_(text.data() + text.size()) {}

  /// The next character; 0 at the end.
  char peek();
  bool atEnd();
  bool atIdentifier();
  bool atDigit();
  bool accept(char wanted);
  bool accept(std::string_view wanted);
  void expect(char wanted);

  /// "%r1", "$L__BB0_2"
  std::string_view identifier();
  /// An identifier with all that dots join to it: "ld.shared::cta.u32", "%tid.x".
  std::string_view dottedName();
  /// The word of ".word"; empty, with nothing consumed, if no dot follows.
  std::string_view directive();
  /// A run of the characters that numbers are made of.
  std::string_view numberText();
  uint64_t unsignedInteger();
  /// With C's escapes undone.
  std::string quotedString();

  /// From an opening brace to its partner, both included.
  std::string_view braces();
  /// Up to and including the next `last`.
  void skipPast(char last);

  const char* position() const { return at_; }
  void rewind(const char* position) { at_ = position; }

  [[noreturn]] void fail(const std::string& problem) const;

 private:
  void skipBlanks();
  bool skipComment();
  void skipWordCharacters();
  char escapedCharacter();

  const Module& module_;
  const char* at_;
  const char* end_;
};

}  // namespace warpstep::ptx
