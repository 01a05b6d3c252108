#include "lsp/cuda/launch_help.h"

#include <fmt/core.h>

#include "base/lists.h"
#include "base/text.h"
#include "clangd/launch_syntax.h"

namespace warpstep::lsp {
namespace {

struct Parameter {
  std::string_view label;
  std::string_view meaning;
};

constexpr Parameter kParameters[] = {
    {"dim3 gridDim", "How many blocks: up to 2,147,483,647 in x, and 65,535 in y and z."},
    {"dim3 blockDim", "How many threads in each block: up to 1,024 in all, best a multiple of 32."},
    {"size_t sharedMem = 0", "Bytes for each block's `extern __shared__` array."},
    {"cudaStream_t stream = 0", "The stream that the launch is queued on."},
};

constexpr std::string_view kSummary =
    "Queues the kernel and returns at once. `cudaGetLastError()` tells whether it was accepted.";

}  // namespace

Json launchSignature(int activeParameter) {
  std::vector<std::string> labels;
  for (const Parameter& parameter : kParameters) labels.emplace_back(parameter.label);
  const Json parameters = Json::arrayOf(kParameters, [](const Parameter& parameter) {
    return Json{{"label", parameter.label},
                {"documentation", replaceAll(parameter.meaning, "`", "")}};
  });
  const Json signature = {{"label", "<<<" + join(labels, ", ") + ">>>"},
                          {"documentation", replaceAll(kSummary, "`", "")},
                          {"parameters", parameters}};
  return {{"signatures", std::vector{signature}},
          {"activeSignature", 0},
          {"activeParameter", activeParameter}};
}

std::string describeLaunch() {
  std::string text = fmt::format("### kernel launch\n\n{}\n\n", kSummary);
  for (const Parameter& parameter : kParameters) {
    text += fmt::format("- `{}`: {}\n", parameter.label, parameter.meaning);
  }
  return text;
}

bool touchesLaunch(const clangd::Document& document, size_t offset) {
  const std::string& text = document.text();
  return offset > 0 && clangd::isIdentifierCharacter(text[offset - 1]) &&
         text.compare(offset, 3, "<<<") == 0;
}

std::string kernelAt(const clangd::Document& document, size_t offset) {
  const clangd::Span word = document.wordAt(offset);
  const std::string code = clangd::codeOnly(clangd::joinChevrons(document.text()));
  const size_t start = code.find_last_of(";{}", word.begin) + 1;
  const std::string before = code.substr(start, word.begin - std::min(start, word.begin));
  const std::string after = code.substr(word.end, code.find_first_of("(;", word.end) - word.end);
  const bool isDeclared = contains(before, "__global__") && trim(after).empty();
  const bool isLaunched = trim(after).starts_with('<') && contains(after, "<<<");
  return isDeclared || isLaunched ? std::string(document.textOf(word)) : "";
}

Json mendInlayHints(const Json& hints) {
  return Json::arrayOf(hints.items(), [](const Json& hint) {
    const Json label = hint["label"];
    const std::string text = label.isString() ? label.text() : label.items().at(0)["value"].text();
    const bool isAxis = isOneOf(text, {"vx:", "vy:", "vz:"});
    return isAxis ? hint.with({{"label", std::vector{Json{{"value", text.substr(1)}}}}}) : hint;
  });
}

}  // namespace warpstep::lsp
