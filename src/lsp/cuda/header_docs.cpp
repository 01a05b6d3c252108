#include "lsp/cuda/header_docs.h"

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "clangd/document.h"

namespace warpstep::lsp {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kLongestDeclaration = 1000;
constexpr size_t kLongestDescription = 900;

constexpr std::string_view kHeaders[] = {"cuda_runtime_api.h",
                                         "cuda_runtime.h",
                                         "cuda.h",
                                         "crt/device_functions.h",
                                         "crt/device_double_functions.h",
                                         "crt/math_functions.h",
                                         "cuda_fp16.h",
                                         "cuda_bf16.h"};

/// The first function that `code` declares, from its name on.
std::string_view firstDeclaration(std::string_view code) {
  code = code.substr(0, std::min(code.find_first_of(";{"), code.find("/**")));
  for (size_t open = code.find('('); open != kNowhere; open = code.find('(', open + 1)) {
    size_t start = open;
    while (start > 0 && clangd::isIdentifierCharacter(code[start - 1])) --start;
    const std::string_view name = code.substr(start, open - start);
    const std::string_view line = code.substr(code.rfind('\n', open) + 1);
    const size_t close = code.find(')', open);
    if (name.empty() || name.ends_with("__") || name.starts_with("__CUDA") ||
        trim(line).starts_with('#') || close == kNowhere) {
      continue;
    }
    return code.substr(start, close + 1 - start);
  }
  return {};
}

/// Doxygen's marks within a paragraph, as Markdown.
std::string markdownOf(std::string_view paragraph) {
  std::vector<std::string> words;
  bool isCode = false;
  for (std::string_view word : split(paragraph, ' ')) {
    if (word.empty()) continue;
    if (word.starts_with('\\') && !contains(word, "::")) {
      isCode = word == "\\p" || word == "\\c";
      static constexpr std::pair<std::string_view, std::string_view> kSigns[] = {
          {"\\times", "×"}, {"\\pm", "±"}, {"\\infty", "∞"}, {"\\pi", "π"}};
      for (const auto& [name, sign] : kSigns) {
        if (word == name) words.emplace_back(sign);
      }
      continue;
    }
    const bool isLink = word.starts_with("::");
    if (isLink) word.remove_prefix(2);
    const size_t end = word.find_last_not_of(".,;:") + 1;
    words.push_back(isCode || isLink ? "`" + std::string(word.substr(0, end)) + "`" +
                                           std::string(word.substr(end))
                                     : std::string(word));
    isCode = false;
  }
  return join(words, " ");
}

/// Each on one line. A command such as `\param` starts one, as does a list's item.
std::vector<std::string> paragraphsOf(std::string_view comment) {
  std::vector<std::string> paragraphs(1);
  bool isHidden = false;
  for (std::string_view line : splitLines(comment)) {
    line = trim(line);
    line = trim(line.substr(line.starts_with('*') ? 1 : 0));
    const std::string_view command = line.substr(0, line.find_first_of(" ["));
    if (isOneOf(command, {"\\internal", "\\code", "\\xmlonly", "\\latexonly"})) isHidden = true;
    const bool startsParagraph =
        line.empty() || command == "-" || command.starts_with("\\note") ||
        isOneOf(command, {"\\brief", "\\details", "\\param", "\\return", "\\returns", "\\sa",
                          "\\see", "\\ingroup", "\\deprecated"});
    if (startsParagraph) paragraphs.emplace_back();
    if (!isHidden && !line.empty()) paragraphs.back() += std::string(line) + " ";
    if (line.starts_with("\\end") && !line.starts_with("\\end_")) isHidden = false;
  }
  std::erase(paragraphs, "");
  return paragraphs;
}

std::string parameterItem(const std::string& paragraph) {
  const std::string text = markdownOf(paragraph);
  const size_t nameEnd = std::min(text.find(' '), text.size());
  const size_t meaning = std::min(text.find_first_not_of(" -", nameEnd), text.size());
  return "- `" + text.substr(0, nameEnd) + "`: " + text.substr(meaning) + "\n";
}

}  // namespace

HeaderDocs::HeaderDocs(const std::vector<fs::path>& includeFolders) {
  for (const std::string_view header : kHeaders) {
    for (const fs::path& folder : includeFolders) {
      if (isFile(folder / header)) add(header, readFile(folder / header));
    }
  }
}

void HeaderDocs::add(std::string_view header, std::string text) {
  const std::string_view all = texts_.emplace_back(std::move(text));
  for (size_t start = all.find("/**"); start != kNowhere;) {
    const size_t end = all.find("*/", start + 3);
    if (end == kNowhere) break;
    const std::string_view comment = all.substr(start + 3, end - start - 3);
    const std::string_view declaration = firstDeclaration(all.substr(end + 2, kLongestDeclaration));
    if (!declaration.empty() && contains(comment, "\\brief")) {
      entries_.try_emplace(declaration.substr(0, declaration.find('(')),
                           Entry{comment, declaration, header});
    }
    start = all.find("/**", end);
  }
}

std::string HeaderDocs::briefOf(std::string_view name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) return {};
  const std::string_view comment = found->second.comment;
  return markdownOf(paragraphsOf(comment.substr(comment.find("\\brief"), 400)).at(0));
}

std::string HeaderDocs::describe(std::string_view name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) return {};
  std::string text;
  std::string parameters;
  std::string result;
  for (const std::string& paragraph : paragraphsOf(found->second.comment)) {
    const bool isProse = !paragraph.starts_with('\\') || paragraph.starts_with("\\brief") ||
                         paragraph.starts_with("\\details") || paragraph.starts_with("\\p ");
    if (paragraph.starts_with("\\param")) {
      parameters += parameterItem(paragraph);
    } else if (paragraph.starts_with("\\return")) {
      result = markdownOf(paragraph);
      if (result.starts_with("Returns ")) result.erase(0, result.find(' ') + 1);
    } else if (isProse && parameters.empty() && result.empty() &&
               text.size() < kLongestDescription) {
      text += markdownOf(paragraph) + "\n\n";
    }
  }
  return std::string(trim(text + parameters + (result.empty() ? "" : "\nReturns " + result)));
}

}  // namespace warpstep::lsp
