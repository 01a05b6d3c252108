#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace warpstep::project {

struct Include {
  std::string name;
  bool isQuoted = false;

  bool operator==(const Include&) const = default;
};

/// What a glance at a C, C++ or CUDA file tells about its place in a program. It takes every
/// branch of an #if but `#if 0`, and expands no macro: it only proposes, and the compiler decides.
struct SourceOutline {
  std::vector<Include> includes;
  bool hasComputedInclude = false;  ///< `#include SOME_MACRO`
  bool hasMain = false;
  bool mainIsConditional = false;  ///< Under an #if, as a library's self-test is.
  bool usesOpenMp = false;
  std::set<std::string> defined;    ///< Functions and variables at file or namespace level.
  std::set<std::string> mentioned;  ///< Every identifier outside comments and strings.

  /// Whether it cannot be a part of another program.
  bool standsAlone() const { return hasMain && !mainIsConditional; }
};

/// Accepts any bytes, in one pass and without recursion.
SourceOutline outlineSource(std::string_view text);

}  // namespace warpstep::project
