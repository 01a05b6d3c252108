#include "project/built_units.h"

#include "base/lists.h"
#include "project/settings.h"
#include "project/workspace.h"
#include "project/wrapped/wrapped_build.h"
#include "toolchain/probing.h"

namespace warpstep::project {
namespace {

using toolchain::BuiltUnit;
using toolchain::Dialect;
using toolchain::Option;
using wrapper::JournalEntry;

/// Those have gone into the flags.
const Environment kWithoutNvccFlags = {{"NVCC_PREPEND_FLAGS", std::nullopt},
                                       {"NVCC_APPEND_FLAGS", std::nullopt}};

std::vector<fs::path> codeIn(const Record& stamps) {
  std::vector<fs::path> files;
  for (size_t at = 0; at < stamps.size(); at += 2) {
    const fs::path file = stamps[at];
    const bool isProduct = file.extension() == ".o" || file.extension() == ".a" ||
                           file.filename().native().find(".so") != std::string::npos;
    if (!isProduct || isSource(file) || isHeader(file)) files.push_back(resolvePath(file));
  }
  return files;
}

std::vector<BuiltUnit> looseUnits(const Record& link, const fs::path& folder) {
  // A receipt's recipe ends with the stamps of both compilers, and their environment.
  const size_t extras = 2 + toolchain::compilerEnvironment().size();
  std::vector<BuiltUnit> units;
  for (const std::string& object : link) {
    if (!object.ends_with(".o")) continue;
    std::vector<Record> receipt = readRecords(object + ".receipt");
    if (receipt.size() != 3 || receipt[0].size() <= extras) continue;
    receipt[0].resize(receipt[0].size() - extras);
    BuiltUnit unit{.command = {receipt[0], folder, kWithoutNvccFlags},
                   .files = codeIn(receipt[1]),
                   .inputs = FileStamps(receipt[1])};
    if (const auto source = std::ranges::find_if(unit.files, isSource);
        source != unit.files.end()) {
      FileStamps unused;
      const Settings settings = loadSettings(source->parent_path(), unused);
      if (!settings.nvccFlags.empty()) unit.command.folder = settings.folder();
    }
    units.push_back(std::move(unit));
  }
  return units;
}

BuiltUnit unitOf(const JournalEntry& entry, const wrapper::Orders& orders) {
  const toolchain::FlagPolicy& policy = orders.policy;
  toolchain::CommandLine line = entry.line;
  applyPolicy(line, policy);
  const bool isNvcc = line.dialect == Dialect::Nvcc;
  for (Option& option : line.options) {
    const auto copy = option.name == "-I" ? orders.copyOf(option.value) : std::nullopt;
    if (copy && isFolder(*copy)) option.value = *copy;
  }
  if (!isNvcc) {
    for (const fs::path& folder : policy.toolkit.includeFolders) {
      if (folder != "/usr/include") line.options.push_back(Option::with("-idirafter", folder));
    }
  }
  protectIncludeFolders(line, fs::temp_directory_path());
  BuiltUnit unit{.command = {{isNvcc ? policy.toolkit.nvcc : policy.hostCompiler},
                             entry.folder,
                             kWithoutNvccFlags},
                 .isNvcc = isNvcc,
                 .inputs = FileStamps(entry.inputStamps)};
  append(unit.command.arguments, line.toArguments());
  for (const fs::path& file : codeIn(entry.inputStamps)) {
    unit.files.push_back(resolvePath(orders.originalOf(file)));
  }
  return unit;
}

std::vector<BuiltUnit> wrappedUnits(const fs::path& executable, const fs::path& folder) {
  const std::vector<JournalEntry> journal = wrapper::readJournal(folder);
  const auto link = std::ranges::find_if(
      journal, [&](const JournalEntry& entry) { return holds(entry.outputs, executable); });
  std::vector<const JournalEntry*> steps;
  if (link != journal.end()) {
    steps = stepsTo(*link, journal, folder);
  } else {
    // The build has moved the executable, so any command may have had a part in it.
    for (const JournalEntry& entry : journal) steps.push_back(&entry);
  }
  const wrapper::Orders orders = wrapper::Orders::read(folder);
  std::vector<BuiltUnit> units;
  for (const JournalEntry* step : steps) {
    const auto compiles = [](const fs::path& input) { return isSource(input); };
    if (step->succeeded && std::ranges::any_of(step->line.inputs(), compiles)) {
      units.push_back(unitOf(*step, orders));
    }
  }
  return units;
}

}  // namespace

std::vector<BuiltUnit> unitsOf(const fs::path& executable) {
  const fs::path file = resolvePath(executable);
  const fs::path builds = resolvePath(cacheFolder() / "builds");
  if (!isInside(file, builds)) return {};
  const fs::path folder = builds / *file.lexically_relative(builds).begin();
  if (isFolder(folder / "journal")) return wrappedUnits(file, folder);
  const std::vector<Record> link = readRecords(file.string() + ".receipt");
  return link.empty() ? std::vector<BuiltUnit>() : looseUnits(link[0], folder);
}

}  // namespace warpstep::project
