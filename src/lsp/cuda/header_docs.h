#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace warpstep::lsp {

/// The functions that the toolkit's headers describe in Doxygen comments, which clangd passes over.
class HeaderDocs {
 public:
  struct Entry {
    std::string_view comment;
    std::string_view declaration;  ///< From the name to the closing parenthesis.
    std::string_view header;
  };
  using Entries = std::map<std::string_view, Entry, std::less<>>;

  explicit HeaderDocs(const std::vector<fs::path>& includeFolders);
  HeaderDocs(const HeaderDocs&) = delete;
  HeaderDocs& operator=(const HeaderDocs&) = delete;

  /// Accepts any bytes, in one pass. The first description of a name stands.
  void add(std::string_view header, std::string text);

  const Entries& entries() const { return entries_; }
  /// Empty for a name that is not described.
  std::string briefOf(std::string_view name) const;
  /// Markdown: the brief, the first paragraphs, the parameters and the result.
  std::string describe(std::string_view name) const;

 private:
  std::deque<std::string> texts_;
  Entries entries_;
};

}  // namespace warpstep::lsp
