#include "lsp/cuda/hover.h"

#include <fmt/core.h>

#include "base/lists.h"
#include "base/text.h"
#include "lsp/cuda/builtins.h"
#include "lsp/cuda/launch_help.h"

namespace warpstep::lsp {
namespace {

Json hoverOf(const std::string& markdown, const Json& range) {
  return {{"contents", {{"kind", "markdown"}, {"value", markdown}}}, {"range", range}};
}

/// `threadIdx` for the `x` of `threadIdx.x`, and else the word itself.
clangd::Span subjectAt(const clangd::Document& document, size_t offset) {
  const clangd::Span word = document.wordAt(offset);
  const bool isAxis = isOneOf(document.textOf(word), {"x", "y", "z"}) && word.begin > 0 &&
                      document.text()[word.begin - 1] == '.';
  const clangd::Span owner = isAxis ? document.wordAt(word.begin - 1) : word;
  return findBuiltin(document.textOf(owner)) != nullptr ? owner : word;
}

}  // namespace

Json mendHover(const Json& hover, const clangd::Document& document, size_t offset,
               const HeaderDocs& docs) {
  const std::string given = hover["contents"]["value"].textOr("");
  if (contains(given, "cudaPushCallConfiguration"))
    return hoverOf(describeLaunch(), hover["range"]);
  const clangd::Span subject = subjectAt(document, offset);
  const std::string_view name = document.textOf(subject);
  const Builtin* builtin = findBuiltin(name);
  if (builtin != nullptr &&
      (given.empty() ? subject.end < offset || builtin->isKeyword()
                     : builtin->isKeyword() || contains(given, "cuda_builtin"))) {
    return hoverOf(fmt::format("```cpp\n{}\n```\n\n{}", builtin->declaration, builtin->description),
                   document.rangeOf(document.wordAt(offset)));
  }
  // A variable of the user's may be called `norm` or `y1` too.
  if (!contains(given.substr(0, given.find('\n')), "function")) return hover;
  if (builtin != nullptr) return withDescription(hover, std::string(builtin->description));
  const bool isUsers = !contains(given, "provided by") && !name.starts_with("__");
  return isUsers ? hover : withDescription(hover, docs.describe(name));
}

Json withDescription(const Json& hover, const std::string& description) {
  if (description.empty()) return hover;
  const Json contents = hover["contents"];
  std::string text = contents["value"].textOr("");
  const bool isMarkdown = contents["kind"] == "markdown";
  text.insert(std::min(text.find('\n'), text.size()),
              "\n\n" + (isMarkdown ? description : replaceAll(description, "`", "")) + "\n");
  return hover.with({{"contents", contents.with({{"value", text}})}});
}

}  // namespace warpstep::lsp
