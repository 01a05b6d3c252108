#include "forms.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/hash.h"
#include "base/text.h"

namespace warpstep::oracle {
namespace {

constexpr size_t kNone = std::string::npos;

static_assert(kThreads * kOwnWords * sizeof(uint64_t) == 24576);
constexpr std::string_view kOwnMemory = R"(  .reg .b64 %own, %ownShared, %ownGlobal, %tile;
  .shared .align 128 .b8 tiles[24576];
  mul.wide.u32 %wide, %thread, 32;
  mov.u64 %ownShared, tiles; add.u64 %ownShared, %ownShared, %wide; cvta.shared.u64 %own, %ownShared;
  ld.param.u64 %ownGlobal, [cells]; add.u64 %ownGlobal, %ownGlobal, %wide;
  and.b64 %wide, %wide, -1024; cvta.shared.u64 %tile, tiles; add.u64 %tile, %tile, %wide;
)";
constexpr std::string_view kFillOwn =
    "st.v4.b32 [%own], {<b32*4}; st.v4.b32 [%own+16], {<b32*4}; bar.warp.sync -1";
constexpr std::string_view kReadOwn =
    "bar.warp.sync -1; ld.v4.b32 {>b32*4}, [%own]; ld.v4.b32 {>b32*4}, [%own+16]";

void expand(const std::string& line, std::vector<std::string>& texts) {
  if (line.size() > 1 && line[1] == '=') {
    const size_t colon = line.find(':');
    const std::string name = {'$', line[0]};
    for (const std::string_view value : split(std::string_view(line).substr(2, colon - 2), ',')) {
      std::string rest = line.substr(colon + 2);
      for (size_t at = 0; (at = rest.find(name)) != kNone;) rest.replace(at, name.size(), value);
      expand(rest, texts);
    }
  } else if (const size_t open = line.find('('); open != kNone) {
    const size_t close = line.find(')', open);
    for (const auto choice :
         split(std::string_view(line).substr(open + 1, close - open - 1), '|')) {
      expand(line.substr(0, open) + std::string(choice) + line.substr(close + 1), texts);
    }
  } else {
    texts.push_back(line);
  }
}

/// The type of the register that holds a kind of value.
std::string registerType(std::string_view kind) {
  if (kind == "pred") return "pred";
  if (kind.ends_with("64")) return "b64";
  return kind.ends_with("16") || kind.ends_with('8') ? "b16" : "b32";
}

class KernelWriter {
 public:
  explicit KernelWriter(Form& form) : form_(form) {}

  std::string write(std::string_view text) {
    if (contains(text, "%own") || contains(text, "%tile")) before_ += kOwnMemory;
    for (size_t at = 0; (at = text.find_first_of("<>")) != kNone;) {
      code_ += text.substr(0, at);
      const size_t end = std::min(text.find_first_of(",;}| ", at), text.size());
      const std::vector<std::string_view> parts = split(text.substr(at + 1, end - at - 1), '*');
      const int count = parts.size() > 1 ? parseInteger<int>(parts[1]).value() : 1;
      for (int index = 0; index < count; ++index) {
        code_ += index > 0 ? ", " : "";
        code_ += text[at] == '<' ? addInput(parts[0]) : addResult(parts[0]);
      }
      text.remove_prefix(end);
    }
    return fmt::format(R"((.param .u64 in, .param .u64 out, .param .u64 cells) {{
  .reg .b64 %in, %out, %cell, %sharedCell, %wide; .reg .b32 %thread;
  .reg .b64 %x, %y, %z; .reg .b128 %q, %r;
  .shared .align 16 .b64 sharedCells[{}];
  mov.u32 %thread, %tid.x; mul.wide.u32 %wide, %thread, 8;
  ld.param.u64 %in, [in]; add.u64 %in, %in, %wide;
  ld.param.u64 %out, [out]; add.u64 %out, %out, %wide;
  ld.param.u64 %cell, [cells]; add.u64 %cell, %cell, %wide;
  cvta.shared.u64 %sharedCell, sharedCells; add.u64 %sharedCell, %sharedCell, %wide;
{}  {}{};
{}}}
)",
                       kThreads, before_, code_, text, after_);
  }

 private:
  std::string addInput(std::string_view kind) {
    const std::string name = fmt::format("%input{}", form_.inputs.size());
    const std::string place = fmt::format("[%in+{}]", form_.inputs.size() * kThreads * 8);
    const std::string type = registerType(kind);
    before_ += fmt::format("  .reg .{} {}; ", type, name);
    before_ += type == "pred" ? fmt::format("ld.global.b64 %wide, {}; setp.ne.b64 {}, %wide, 0;\n",
                                            place, name)
                              : fmt::format("ld.global.{} {}, {};\n", type, name, place);
    form_.inputs.emplace_back(kind);
    return name;
  }

  std::string addResult(std::string_view kind) {
    const std::string name = fmt::format("%result{}", form_.results.size());
    const std::string place = fmt::format("[%out+{}]", form_.results.size() * kThreads * 8);
    const std::string type = registerType(kind);
    before_ += fmt::format("  .reg .{} {};\n", type, name);
    after_ += type == "pred" ? fmt::format("  selp.b64 %wide, 1, 0, {}; st.global.b64 {}, %wide;\n",
                                           name, place)
                             : fmt::format("  st.global.{} {}, {};\n", type, place, name);
    form_.results.emplace_back(kind);
    return name;
  }

  Form& form_;
  std::string before_;
  std::string code_;
  std::string after_;
};

Form formOf(const std::string& line) {
  const std::vector<std::string_view> parts = split(line, '~');
  Form form{.text = std::string(trim(parts[0]))};
  if (parts.size() > 1) {
    const std::vector<std::string_view> bounds = split(trim(parts[1]), ' ');
    form.tolerance = {parseInteger<uint64_t>(bounds.at(0)).value(),
                      std::stod(std::string(bounds.at(1)))};
  }
  form.kernelBody = KernelWriter(form).write(
      replaceAll(replaceAll(form.text, "FILL", kFillOwn), "READ", kReadOwn));
  return form;
}

}  // namespace

std::vector<Form> expandForms(std::string_view text) {
  std::vector<std::string> texts;
  for (const std::string_view line : splitLines(text)) {
    if (!line.empty() && !line.starts_with('#')) expand(std::string(line), texts);
  }
  std::vector<Form> forms(texts.size());
  std::ranges::transform(texts, forms.begin(), formOf);
  return forms;
}

std::string moduleOf(const std::vector<Form>& forms) {
  std::string text = ".version 8.4\n.target sm_90\n.address_size 64\n";
  for (size_t index = 0; index < forms.size(); ++index) {
    text += fmt::format(".visible .entry form{}{}", index, forms[index].kernelBody);
  }
  return text;
}

std::string summarise(const Form& form, std::vector<uint64_t> results) {
  for (size_t column = 0; column < form.results.size(); ++column) {
    if (form.results[column] != "f64") continue;
    for (uint64_t& bits : std::span(results).subspan(column * kThreads, kThreads)) {
      if (std::isnan(std::bit_cast<double>(bits))) bits = UINT64_MAX;
    }
  }
  if (!form.tolerance) {
    return hashText({reinterpret_cast<const char*>(results.data()), results.size() * 8})
        .substr(0, 8);
  }
  std::vector<std::string> words;
  for (const uint64_t bits : std::span(results).first(kApproximateResults)) {
    words.push_back(fmt::format("{:x}", bits));
  }
  return join(words, " ");
}

}  // namespace warpstep::oracle
