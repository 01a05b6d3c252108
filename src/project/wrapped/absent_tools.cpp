#include "project/wrapped/absent_tools.h"

#include <cctype>

#include "base/lists.h"
#include "base/process.h"
#include "base/text.h"

namespace warpstep::project {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

struct Setting {
  std::string_view variable;  ///< Empty for a recipe's command.
  std::string_view value;     ///< The first word only, as a view into the line.
};

/// In capitals and without underscores.
std::string plainVariable(std::string_view name) {
  std::string plain;
  for (const char c : name) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0)
      plain += static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  }
  return plain;
}

std::string_view firstWord(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\"'@"), text.size()));
  return text.substr(0, text.find_first_of(" \t\"');#"));
}

/// Reads `NAME ?= value`, `set(NAME value)` or a recipe's line. A path elsewhere may be a test for
/// its existence, whose answer must not change.
std::optional<Setting> settingIn(std::string_view line) {
  const std::string_view text = trim(line);
  const size_t open = text.find('(');
  if (open != kNowhere && isOneOf(trim(text.substr(0, open)), {"set", "SET"})) {
    const std::string_view rest = trim(text.substr(open + 1));
    const size_t end = std::min(rest.find_first_of(" \t"), rest.size());
    return Setting{rest.substr(0, end), firstWord(rest.substr(end))};
  }
  const size_t equals = text.find('=');
  if (equals != kNowhere) {
    std::string_view name = text.substr(0, equals);
    name = name.substr(0, name.find_last_not_of(" \t?:") + 1);
    if (name.find_first_of(" \t") == kNowhere || name.starts_with("export ") ||
        name.starts_with("override ")) {
      return Setting{name.substr(name.find_last_of(" \t") + 1), firstWord(text.substr(equals + 1))};
    }
  }
  if (line.starts_with('\t')) return Setting{"", firstWord(text)};
  return std::nullopt;
}

/// A name such as CUDA_DIR may as well be a folder that the build fills and removes, so it counts
/// only if `text` takes nvcc from it.
bool namesToolkit(const Setting& setting, std::string_view text) {
  if (isOneOf(plainVariable(setting.variable),
              {"CUDAPATH", "CUDAHOME", "CUDAROOT", "CUDAINSTALLPATH", "CUDATOOLKITROOT",
               "CUDATOOLKITROOTDIR"})) {
    return true;
  }
  const std::string name(setting.variable);
  return contains(text, "$(" + name + ")/bin/nvcc") || contains(text, "${" + name + "}/bin/nvcc");
}

bool namesCompiler(std::string_view variable) {
  return variable.empty() || variable.ends_with("CC") || variable.ends_with("CXX") ||
         variable.ends_with("CPP") || variable.ends_with("COMPILER");
}

/// Empty if the value is no tool, is installed, or has no substitute.
fs::path substituteFor(const Setting& setting, std::string_view text,
                       const toolchain::Toolkit& toolkit) {
  const fs::path value = setting.value;
  if (value.empty() || setting.value.find_first_of("$*`") != kNowhere) return {};
  if (value.is_absolute() && value.filename() == "nvcc" && !isFile(value))
    return isFile(toolkit.root / "bin/nvcc") ? toolkit.root / "bin/nvcc" : toolkit.nvcc;
  if (value.is_absolute() && !isFolder(value) && namesToolkit(setting, text)) return toolkit.root;
  if (!namesCompiler(plainVariable(setting.variable)) ||
      (value.has_parent_path() && value.is_relative()))
    return {};
  const std::string name = value.filename();
  const std::string family = name.substr(0, name.find_last_not_of("0123456789.-") + 1);
  if (!isOneOf(family, {"gcc", "g++", "clang", "clang++"}) || findProgram(value)) return {};
  return findProgram(family).value_or("");
}

}  // namespace

std::vector<AbsentTool> absentToolsIn(std::string_view text, const wrapper::Orders& orders) {
  std::vector<AbsentTool> tools;
  for (const std::string_view line : split(text, '\n')) {
    const std::optional<Setting> setting = settingIn(line);
    // The mirror's own paths may not exist yet.
    if (!setting || orders.originalOf(setting->value) != setting->value) continue;
    const fs::path substitute = substituteFor(*setting, text, orders.policy.toolkit);
    if (!substitute.empty()) tools.push_back({setting->value, substitute});
  }
  return tools;
}

std::string withoutAbsentTools(std::string_view text, const wrapper::Orders& orders) {
  std::string adapted;
  std::string_view rest = text;
  for (const auto& [name, substitute] : absentToolsIn(text, orders)) {
    const size_t at = name.data() - rest.data();
    adapted.append(rest.substr(0, at)).append(substitute.native());
    rest.remove_prefix(at + name.size());
  }
  return adapted.append(rest);
}

}  // namespace warpstep::project
