#include "project/rebuild_advice.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "project/source_outline.h"
#include "ptx/elf_file.h"
#include "ptx/executable.h"

namespace warpstep::project {
namespace {

constexpr size_t kMostEntriesSearched = 20'000;

/// The symbol table names nvcc's stand-in for each source,
/// "tmpxft_0000a_00000000-6_add.cudafe1.cpp", even where there is no debug information.
std::set<std::string> sourceNames(const fs::path& executable) {
  std::set<std::string> names;
  ptx::ElfFile(executable)
      .forEachSymbol(ptx::ElfFile::Symbols::All, [&](std::string_view name, bool /*defined*/) {
        if (!name.ends_with(".cudafe1.cpp")) return;
        name = name.substr(0, std::min(name.find(".compute_"), name.find(".cudafe1")));
        if (name.starts_with("tmpxft_")) name.remove_prefix(name.find('_', name.find('-')) + 1);
        names.insert(std::string(name) + ".cu");
      });
  if (names.empty()) names.insert(executable.stem().string() + ".cu");
  return names;
}

void findBelow(const fs::path& folder, const std::set<std::string>& names,
               std::set<fs::path>& found) {
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         error);
  for (size_t seen = 0; !error && entry != fs::end(entry) && seen < kMostEntriesSearched; ++seen) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.')) entry.disable_recursion_pending();
    if (names.contains(name) && entry->is_regular_file(error)) found.insert(entry->path());
    entry.increment(error);
  }
}

fs::path findSource(const fs::path& executable) {
  const std::set<std::string> names = sourceNames(executable);
  std::set<fs::path> found;
  const fs::path folder = executable.parent_path();
  findBelow(folder, names, found);
  findBelow(fs::current_path(), names, found);
  if (!isInside(executable, fs::current_path())) findBelow(folder.parent_path(), names, found);
  // The file with `main` says the most about which program is meant; then the nearest wins.
  const auto distance = [&](const fs::path& file) {
    const fs::path way = file.lexically_relative(folder);
    return std::tuple(!outlineSource(readFile(file)).hasMain,
                      std::distance(way.begin(), way.end()));
  };
  return found.empty() ? fs::path() : *std::ranges::min_element(found, {}, distance);
}

}  // namespace

std::optional<RebuildAdvice> adviseRebuild(const fs::path& executable, bool onVirtualGpu) {
  const ptx::ExecutableInfo info = ptx::inspectExecutable(executable);
  const bool lacksPtx = onVirtualGpu && info.ptxArchitectures.empty();
  if (info.units.empty() || (info.deviceDebugInfo && !lacksPtx)) return std::nullopt;
  const std::string name = executable.filename();
  return RebuildAdvice{
      lacksPtx ? name + " holds machine code only, and the virtual GPU needs PTX."
               : name + " was compiled without -G, so breakpoints in its kernels cannot stop.",
      !lacksPtx, findSource(resolvePath(executable))};
}

}  // namespace warpstep::project
