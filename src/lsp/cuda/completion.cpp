#include "lsp/cuda/completion.h"

#include <fmt/core.h>

#include <set>

#include "base/lists.h"
#include "base/text.h"
#include "clangd/launch_syntax.h"
#include "lsp/cuda/builtins.h"

namespace warpstep::lsp {
namespace {

using clangd::Span;

enum Kind { KindFunction = 3, KindVariable = 6, KindKeyword = 14 };
enum Format { FormatPlain = 1, FormatSnippet = 2 };

/// As many as clangd offers. The list is then marked as incomplete, so the editor asks again.
constexpr size_t kMostAdded = 100;

Json markdown(std::string_view text) {
  return text.empty() ? Json() : Json{{"kind", "markdown"}, {"value", text}};
}

/// "(${1:unsigned mask}, ${2:int predicate})", without those that have a default.
std::string placeholdersFor(std::string_view parameters) {
  std::vector<std::string> placeholders;
  for (const std::string_view parameter : split(textBetween(parameters, "(", ")"), ',')) {
    if (isOneOf(trim(parameter), {"", "void"}) || contains(parameter, "=")) continue;
    placeholders.push_back(fmt::format("${{{}:{}}}", placeholders.size() + 1, trim(parameter)));
  }
  return "(" + join(placeholders, ", ") + ")";
}

class Additions {
 public:
  Additions(const clangd::Document& document, Span typed, bool takesSnippets)
      : typed_(document.textOf(typed)),
        range_(document.rangeOf(typed)),
        writesArguments_(takesSnippets &&
                         document.text().compare(document.wordAt(typed.end).end, 1, "(") != 0) {}

  void exclude(std::string name) { offered_.insert(std::move(name)); }

  /// `shfl` finds `__shfl_sync` too.
  bool wants(std::string_view name) const {
    const bool matches =
        name.starts_with(typed_) || (name.starts_with("__") && name.substr(2).starts_with(typed_));
    return matches && items.size() < kMostAdded && !offered_.contains(std::string(name));
  }

  /// Sorts after clangd's good matches, such as local names, and before its poor ones.
  void add(std::string_view name, std::string_view parameters, Kind kind, std::string_view text) {
    const bool isSnippet = kind == KindFunction && writesArguments_;
    const std::string inserted = std::string(name) + (isSnippet ? placeholdersFor(parameters) : "");
    exclude(std::string(name));
    items.push_back(
        {{"label", fmt::format("{}{}", name, parameters)},
         {"kind", static_cast<int>(kind)},
         {"documentation", markdown(text)},
         {"filterText", name},
         {"sortText", fmt::format("4080{:04}{}", items.size(), name)},
         {"insertText", inserted},
         {"insertTextFormat", static_cast<int>(isSnippet ? FormatSnippet : FormatPlain)},
         {"textEdit", {{"range", range_}, {"newText", inserted}}}});
  }

  std::vector<Json> items;

 private:
  std::string_view typed_;
  Json range_;
  bool writesArguments_;
  std::set<std::string> offered_;
};

void addCudaNames(Additions& additions, const HeaderDocs& docs, std::string_view code) {
  for (const Builtin& builtin : builtins()) {
    if (!additions.wants(builtin.name())) continue;
    const std::string_view declaration = builtin.declaration;
    const Kind kind = builtin.isFunction()  ? KindFunction
                      : builtin.isKeyword() ? KindKeyword
                                            : KindVariable;
    additions.add(builtin.name(),
                  declaration.substr(std::min(declaration.find('('), declaration.size())), kind,
                  builtin.description);
  }
  const bool hasHalf = contains(code, "half") || contains(code, "cuda_fp16");
  const bool hasBfloat = contains(code, "bfloat16") || contains(code, "cuda_bf16");
  for (const auto& [name, entry] : docs.entries()) {
    if (!additions.wants(name)) continue;
    const bool isInScope = entry.header == "cuda_fp16.h"   ? hasHalf
                           : entry.header == "cuda_bf16.h" ? hasBfloat
                                                           : entry.header != "cuda.h";
    if (!isInScope || !(name.starts_with("__") || name.starts_with("cuda"))) continue;
    const std::string parameters = replaceAll(entry.declaration.substr(name.size()), "\n", " ");
    // A default's macro, such as `__dv(0)`, has ended the declaration early.
    additions.add(name, contains(parameters.substr(1), "(") ? "(…)" : parameters, KindFunction,
                  docs.briefOf(name));
  }
}

bool isClangsOwn(std::string_view name) {
  for (const std::string_view start :
       {"__fetch_builtin", "__cuda_builtin", "__nvvm_", "__nv_", "__clang"}) {
    if (name.starts_with(start)) return true;
  }
  return false;
}

}  // namespace

Json mendCompletion(const Json& list, const clangd::Document& document, size_t offset,
                    const HeaderDocs& docs, bool takesSnippets) {
  const Span typed = {document.wordAt(offset).begin, offset};
  const std::string code = clangd::codeOnly(document.text());
  const std::string_view before = trim(std::string_view(code).substr(0, typed.begin));
  const bool isMember = before.ends_with('.') || before.ends_with("->") || before.ends_with("::");
  const bool isAxis = before.ends_with('.') &&
                      findBuiltin(document.textOf(document.wordAt(before.data() + before.size() -
                                                                  1 - code.data()))) != nullptr;
  Additions additions(document, typed, takesSnippets);
  std::vector<Json> items;
  for (const Json& item : (list.isArray() ? list : list["items"]).items()) {
    const std::string name = item["filterText"].textOr("");
    if (isAxis ? !isOneOf(name, {"x", "y", "z"}) : isClangsOwn(name)) continue;
    const Builtin* builtin = isMember ? nullptr : findBuiltin(name);
    const std::string text = builtin != nullptr         ? std::string(builtin->description)
                             : name.starts_with("cuda") ? docs.briefOf(name)
                                                        : "";
    items.push_back(text.empty() ? item : item.with({{"documentation", markdown(text)}}));
    additions.exclude(name);
  }
  const std::string_view line = trim(document.textOf({document.lineStart(offset), offset}));
  const bool isInProse = typed.begin < offset ? code[typed.begin] == ' ' : items.empty();
  if (!isMember && !isInProse && !line.starts_with("#include")) addCudaNames(additions, docs, code);
  append(items, additions.items);
  const bool wasIncomplete = list.isObject() && list["isIncomplete"].booleanOr(false);
  return {{"isIncomplete", wasIncomplete || additions.items.size() == kMostAdded},
          {"items", items}};
}

}  // namespace warpstep::lsp
