#include "debug/code/source_files.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "ptx/library_source.h"

namespace warpstep::debug {
namespace {

constexpr uintmax_t kMaxSourceSize = 64 << 20;

/// Past the end of the comment or literal that starts at `at`; `at` if none does.
size_t skipNonCode(std::string_view text, size_t at) {
  const std::string_view rest = text.substr(at);
  const auto past = [&](std::string_view end) {
    const size_t found = text.find(end, at + 2);
    return found == std::string_view::npos ? text.size() : found + end.size();
  };
  if (rest.starts_with("//")) return past("\n");
  if (rest.starts_with("/*")) return past("*/");
  const bool followsWord = at > 0 && std::isalnum(static_cast<unsigned char>(text[at - 1])) != 0;
  const bool opensLiteral = rest[0] == '"' || (rest[0] == '\'' && !followsWord);
  if (!opensLiteral && rest[0] != '#') return at;
  size_t end = at + 1;
  for (; end < text.size() && text[end] != '\n'; ++end) {
    if (opensLiteral && text[end] == rest[0]) break;
    if (text[end] == '\\') end += text.substr(end + 1).starts_with("\r\n") ? 2 : 1;
  }
  return std::min(end + 1, text.size());
}

std::string codeOf(std::string text) {
  for (size_t at = 0; at < text.size();) {
    const size_t end = skipNonCode(text, at);
    for (size_t blank = at; blank < end; ++blank) {
      if (text[blank] != '\n') text[blank] = ' ';
    }
    at = std::max(end, at + 1);
  }
  return text;
}

}  // namespace

SourceFile::SourceFile(fs::path path)
    : path_(std::move(path)), isUsers_(!ptx::isLibrarySource(path_)) {}

const std::vector<std::string>& SourceFile::lines() const {
  if (lines_) return *lines_;
  lines_.emplace();
  std::error_code unreadable;
  if (fs::file_size(path_, unreadable) > kMaxSourceSize || ::access(path_.c_str(), R_OK) != 0) {
    return *lines_;
  }
  const std::string text = codeOf(readFile(path_));
  for (const std::string_view line : splitLines(text)) lines_->emplace_back(line);
  return *lines_;
}

const std::vector<SourceToken>& SourceFile::tokens() const {
  if (tokens_) return *tokens_;
  tokens_.emplace();
  int number = 0;
  for (const std::string& line : lines()) {
    ++number;
    for (const SourceToken& token : scanSource(line)) tokens_->push_back({token.text, number});
  }
  return *tokens_;
}

std::string_view SourceFile::code(int line) const {
  if (line < 1 || static_cast<size_t>(line) > lines().size()) return {};
  return lines()[line - 1];
}

int SourceFile::endOfFunction(int signature, int lastCode) const {
  int depth = 0;
  for (int line = signature; static_cast<size_t>(line) <= lines().size(); ++line) {
    for (const char c : code(line)) {
      if (c == '{') ++depth;
      if (c == '}') depth = std::max(depth - 1, 0);
    }
    if (depth == 0 && line >= lastCode) return line;
  }
  return lastCode;
}

int SourceFile::endOfBlock(int line, size_t column) const {
  for (int depth = 0; static_cast<size_t>(line) <= lines().size(); ++line, column = 0) {
    for (const char c : code(line).substr(std::min(column, code(line).size()))) {
      if (c == '{') ++depth;
      if (c == '}' && --depth < 0) return line;
    }
  }
  return 0;
}

bool SourceFile::reaches(int line, size_t column, int laterLine) const {
  if (column >= code(line).size()) return false;
  for (int depth = 0; line < laterLine; ++line, column = 0) {
    for (const char c : code(line).substr(column)) {
      depth += (c == '(') - (c == ')');
      if (depth < 0 || c == ';' || c == '}') return false;
    }
  }
  return true;
}

SourceFiles::SourceFiles(SourceMap sourceMap) : sourceMap_(std::move(sourceMap)) {}

const SourceFile& SourceFiles::named(const fs::path& path) {
  const SourceFile*& file = byName_[path.native()];
  if (file == nullptr) {
    const fs::path resolved = path.empty() ? path : resolvePath(mapped(sourceMap_, path));
    file = &byPath_.try_emplace(resolved, resolved).first->second;
  }
  return *file;
}

}  // namespace warpstep::debug
