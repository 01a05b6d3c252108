#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace warpstep::findings {

enum class Level { Note, Warning, Error };

/// Both count from 1, and are 0 where unknown. Columns count UTF-16 code units, as editors do.
struct Position {
  int line = 0;
  int column = 0;

  auto operator<=>(const Position&) const = default;
};

struct Location {
  fs::path file;
  Position start;
  Position end;  ///< Just past the last character.
};

/// Something that led to a finding: the allocation, the free, the other access, the launch.
struct Cause {
  Location location;
  std::string message;
};

struct Edit {
  Location replaced;
  std::string text;
};

struct Fix {
  std::string title;
  std::vector<Edit> edits;  ///< At least one, all in one file, none overlapping.
};

/// One mistake in the user's program, however it was found.
struct Finding {
  std::string rule;
  Level level = Level::Error;
  std::string message;
  Location location;
  std::vector<Cause> causes;
  std::vector<Fix> fixes;
};

struct Rule {
  std::string_view id;
  std::string_view summary;
};

/// "note", "warning" or "error".
std::string_view toString(Level level);

/// For a terminal, in the form of a compiler's message, with the source line.
std::string toText(const Finding& finding);

/// A SARIF 2.1.0 log of one run.
std::string toSarif(std::span<const Finding> findings, std::span<const Rule> rules,
                    std::string_view toolVersion);

}  // namespace warpstep::findings
