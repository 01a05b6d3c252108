#include "project/build_files.h"

#include <cctype>

#include "base/encoding.h"
#include "base/lists.h"
#include "base/text.h"
#include "project/wrapped/absent_tools.h"
#include "toolchain/architectures.h"
#include "toolchain/probing.h"

namespace warpstep::project {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

bool continuesName(std::string_view text, size_t at) {
  return at < text.size() &&
         (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
}

/// Where `name` starts in `text`. A flag's letter may stand before it: -Iinclude.
size_t findName(std::string_view text, std::string_view name, size_t from) {
  for (size_t at = text.find(name, from); at != kNowhere; at = text.find(name, at + 1)) {
    const bool followsFlag = at >= 2 && text[at - 2] == '-';
    if ((!continuesName(text, at - 1) || followsFlag) && !continuesName(text, at + name.size()))
      return at;
  }
  return kNowhere;
}

/// Replaces `path` where it is a whole path or the start of one.
std::string replacePath(std::string text, std::string_view path, std::string_view replacement) {
  for (size_t at = findName(text, path, 0); at != kNowhere; at = findName(text, path, at)) {
    const bool goesOn =
        text.size() > at + path.size() && contains("-.+", text.substr(at + path.size(), 1));
    const bool isTail = at > 0 && contains(")}.", text.substr(at - 1, 1));
    if (goesOn || isTail || text.substr(at).starts_with(replacement)) {
      ++at;
      continue;
    }
    text.replace(at, path.size(), replacement);
    at += replacement.size();
  }
  return text;
}

std::vector<std::string> spellingsOf(const fs::path& path) {
  std::vector<std::string> spellings = {path};
  const std::string home = toolchain::environmentValue("HOME");
  if (home.size() > 1 && isInside(path, home) && path != home) {
    for (const char* variable : {"$(HOME)", "${HOME}", "$$HOME", "$HOME", "$ENV{HOME}", "~"}) {
      spellings.push_back(variable / path.lexically_relative(home));
    }
  }
  for (size_t index = 0, count = spellings.size(); index < count; ++index) {
    appendIfNew(spellings, replaceAll(spellings[index], " ", "\\ "));
  }
  return spellings;
}

std::string withInstalledToolkit(std::string text, const toolchain::Toolkit& toolkit) {
  constexpr std::string_view kUsualPlace = "/usr/local/cuda";
  for (size_t at = text.find(kUsualPlace); at != kNowhere; at = text.find(kUsualPlace, at + 1)) {
    const size_t end = text.find_first_not_of("-.0123456789", at + kUsualPlace.size());
    const std::string named = text.substr(at, end - at);
    const bool isComputed =
        end != kNowhere && (continuesName(text, end) || contains("$*", text.substr(end, 1)));
    const bool isTail = at > 0 && findName(text, named, at) != at;
    if (isComputed || isTail || isFile(named + "/bin/nvcc")) continue;
    text.replace(at, named.size(), toolkit.root);
    at += toolkit.root.native().size() - 1;
  }
  return text;
}

}  // namespace

bool isBuildFile(const fs::path& file) {
  const std::string name = file.filename();
  return name.starts_with("Makefile") || name.starts_with("makefile") ||
         name.starts_with("Make.") ||
         isOneOf(name, {"GNUmakefile", "CMakeLists.txt", "CMakePresets.json",
                        "CMakeUserPresets.json", "make.inc", "make.def", "make.config"}) ||
         isOneOf(file.extension().native(), {".mk", ".mak", ".make", ".cmake", ".sh"});
}

fs::path makefileIn(const fs::path& folder) {
  for (const char* name : {"GNUmakefile", "makefile", "Makefile"}) {
    if (isFile(folder / name)) return folder / name;
  }
  return {};
}

bool mentions(std::string_view text, std::string_view name) {
  return !name.empty() && findName(text, name, 0) != kNowhere;
}

std::string adaptBuildFile(std::string_view text, const wrapper::Orders& orders) {
  text = withoutByteOrderMark(text);
  std::string adapted = replaceAll(text, "\r\n", "\n");
  for (const wrapper::MirroredPath& path : orders.mirrored) {
    for (const std::string& spelling : spellingsOf(path.original)) {
      adapted = replacePath(std::move(adapted), spelling, path.copy.native());
    }
  }
  adapted = withoutAbsentTools(withInstalledToolkit(adapted, orders.policy.toolkit), orders);
  return withoutNativeArchitecture(adapted, orders.policy);
}

std::string withoutNativeArchitecture(std::string_view text, const toolchain::FlagPolicy& policy) {
  if (!policy.cards.empty() || !contains(text, "CUDA_ARCHITECTURES")) return std::string(text);
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    const bool setsThem = contains(line, "CUDA_ARCH");
    lines.emplace_back(setsThem ? replacePath(std::string(line), "native",
                                              std::to_string(toolchain::kVirtualArchitecture))
                                : line);
  }
  return join(lines, "\n");
}

}  // namespace warpstep::project
