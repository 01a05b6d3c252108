#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/files.h"
#include "base/source_map.h"
#include "debug/views/source_tokens.h"

namespace warpstep::debug {

/// A file that device code was compiled from. Its text answers the few questions that debug
/// information leaves open; if it cannot be read, it counts as empty.
class SourceFile {
 public:
  explicit SourceFile(fs::path path);

  const fs::path& path() const { return path_; }
  bool isUsers() const { return isUsers_; }

  /// From 1, with comments, literals and directives blanked out.
  std::string_view code(int line) const;
  /// Of that code.
  const std::vector<SourceToken>& tokens() const;
  /// The line of the brace that closes the function whose signature and last code are on these
  /// lines; `lastCode` if the text does not tell.
  int endOfFunction(int signature, int lastCode) const;
  /// The line of the brace that closes the block round a statement; 0 if the text does not tell.
  int endOfBlock(int line, size_t column) const;
  /// Whether a statement that starts at this line and column goes on into `laterLine`.
  bool reaches(int line, size_t column, int laterLine) const;

 private:
  const std::vector<std::string>& lines() const;

  fs::path path_;
  bool isUsers_;
  mutable std::optional<std::vector<std::string>> lines_;
  mutable std::optional<std::vector<SourceToken>> tokens_;
};

/// Makes one SourceFile of all the ways to name it.
class SourceFiles {
 public:
  explicit SourceFiles(SourceMap sourceMap);

  const SourceFile& named(const fs::path& path);

 private:
  SourceMap sourceMap_;
  std::map<std::string, const SourceFile*> byName_;
  std::map<fs::path, SourceFile> byPath_;
};

}  // namespace warpstep::debug
