#include "debug/device_code.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "debug/code/place_matching.h"
#include "debug/code/ptx_addresses.h"
#include "ptx/dwarf/names.h"

namespace warpstep::debug {
namespace {

/// The lines with code of one function of the source, over all its copies and instantiations.
struct FunctionLines {
  std::set<int> code;
  int firstStatement = 0;
  bool isLambda = false;
};

/// By the signature's line, from the bottom up, so that a lambda precedes the function round it.
using FileLines = std::map<int, FunctionLines, std::greater<>>;

void collectLines(const FunctionMap& function, const SourceFile& file, FileLines& found) {
  const LineTable& lines = function.lines();
  for (const StopSite& site : function.sites()) {
    const Spot& spot = lines.spot(site.spot);
    if (spot.file != &file || site.kind != StopSite::Kind::Arrival) continue;
    const Routine& routine = lines.routineOf(site.spot);
    const bool hasSignature = routine.file == &file && routine.signatureLine != 0;
    FunctionLines& entry = found[hasSignature ? routine.signatureLine : spot.line];
    entry.code.insert(spot.line);
    entry.isLambda = contains(routine.name, "{lambda(") && routine.name.ends_with("::operator()");
    const bool isEarlier = entry.firstStatement == 0 || spot.line < entry.firstStatement;
    if (routine.firstStatement == site.spot && isEarlier) entry.firstStatement = spot.line;
  }
}

std::optional<int> lineWithCode(int wanted, const SourceFile& file, const FileLines& functions) {
  for (const auto& [signature, lines] : functions) {
    if (lines.code.contains(wanted)) return wanted;
  }
  for (const auto& [signature, lines] : functions) {
    const int last = *lines.code.rbegin();
    if (wanted < signature || wanted > file.endOfFunction(signature, last)) continue;
    // A launch, or another call, that is given a lambda is a statement of its own.
    const std::string_view code = file.code(wanted);
    const bool opensCall = std::ranges::count(code, '(') > std::ranges::count(code, ')');
    if (wanted == signature && lines.isLambda && opensCall) continue;
    if (wanted == signature && lines.firstStatement != 0) return lines.firstStatement;
    return wanted < last ? *lines.code.lower_bound(wanted) : last;
  }
  return std::nullopt;
}

SourceLine firstLineOf(const Routine& routine, const FunctionMap& function) {
  return routine.firstStatement ? function.lines().spot(*routine.firstStatement).source()
                                : SourceLine{};
}

/// Spares a library's kernels, which are many and large, the full analysis.
SourceLine firstLineOfKernel(const ptx::Function& kernel, const ModuleMap& module) {
  for (const ptx::Location& location : kernel.scanLocations()) {
    const SourceFile* file = module.file(location.file);
    if (file != nullptr && file->isUsers()) {
      const FunctionMap& map = module.mapOf(kernel);
      return firstLineOf(map.lines().routines().front(), map);
    }
    if (file != nullptr && location.line != 0 && location.column != 0) {
      return {file->path(), static_cast<int>(location.line)};
    }
  }
  return {};
}

std::optional<SourceLine> findFunction(const std::string& name, const ModuleMap& module) {
  for (const ptx::Function* function : module.functionsWithUserCode()) {
    const FunctionMap& map = module.mapOf(*function);
    for (const Routine& routine : map.lines().routines()) {
      if (namesRoutine(name, routine)) return firstLineOf(routine, map);
    }
  }
  return std::nullopt;
}

}  // namespace

DeviceCode::DeviceCode(SourceMap sourceMap)
    : sources_(std::make_unique<SourceFiles>(std::move(sourceMap))) {}

DeviceCode::~DeviceCode() = default;

void DeviceCode::add(std::shared_ptr<const ptx::Module> module) {
  const bool isKnown = std::ranges::any_of(modules_, [&](const std::unique_ptr<ModuleMap>& known) {
    return known->module().text() == module->text();
  });
  if (!isKnown) modules_.push_back(std::make_unique<ModuleMap>(std::move(module), *sources_));
}

const ModuleMap& DeviceCode::mapOf(const std::shared_ptr<const ptx::Module>& module) {
  for (const std::unique_ptr<ModuleMap>& known : modules_) {
    if (&known->module() == module.get()) return *known;
  }
  for (const std::unique_ptr<ModuleMap>& known : copies_) {
    if (&known->module() == module.get()) return *known;
  }
  add(module);
  if (&modules_.back()->module() == module.get()) return *modules_.back();
  return *copies_.emplace_back(std::make_unique<ModuleMap>(module, *sources_));
}

std::optional<SourceLine> DeviceCode::resolve(const Place& place) const {
  if (place.address != 0) {
    const std::optional<PtxPoint> point = ptxPointAt(*this, place.address);
    return point ? std::optional(point->source()) : std::nullopt;
  }
  std::map<fs::path, FileLines> linesByFile;
  for (const std::unique_ptr<ModuleMap>& module : modules_) {
    if (!place.function.empty()) {
      if (std::optional<SourceLine> found = findFunction(place.function, *module)) return found;
      continue;
    }
    for (const SourceFile* file :
         filesNamed(place.source.file, userPath(place.source.file), *module)) {
      for (const ptx::Function* function : module->functionsWithCodeOf(*file)) {
        collectLines(module->mapOf(*function), *file, linesByFile[file->path()]);
      }
    }
  }
  for (const auto& [path, functions] : linesByFile) {
    if (const auto line = lineWithCode(place.source.line, sources_->named(path), functions)) {
      return SourceLine{path, *line};
    }
  }
  return std::nullopt;
}

bool DeviceCode::isKernel(std::string_view functionName) const {
  const std::string wanted = bareName(functionName);
  const std::string_view identifier = ptx::dwarf::unqualified(wanted);
  for (const std::unique_ptr<ModuleMap>& module : modules_) {
    for (const ptx::Function& function : module->module().functions()) {
      if (!function.isKernel) continue;
      if (function.name == functionName) return true;
      if (function.name.find(identifier) == std::string_view::npos) continue;
      if (bareName(ptx::dwarf::sourceName(std::string(function.name))) == wanted) return true;
    }
  }
  return false;
}

std::vector<DeviceCode::Kernel> DeviceCode::kernels() const {
  std::vector<Kernel> found;
  std::set<std::string_view> seen;
  for (const std::unique_ptr<ModuleMap>& module : modules_) {
    for (const ptx::Function& function : module->module().functions()) {
      if (!function.isKernel || !function.isDefined() || !seen.insert(function.name).second)
        continue;
      const std::string symbol(function.name);
      found.push_back(
          {symbol, ptx::dwarf::sourceName(symbol), firstLineOfKernel(function, *module)});
    }
  }
  return found;
}

std::vector<std::string> DeviceCode::variableNames() const {
  std::vector<std::string> names;
  for (const std::unique_ptr<ModuleMap>& module : modules_) {
    for (const ptx::dwarf::Variable& variable : module->debugInfo().globals()) {
      const SourceFile* file = module->file(variable.file);
      const bool isWanted = file != nullptr && file->isUsers() &&
                            variable.addressClass != ptx::dwarf::AddressClass::Shared;
      if (isWanted && std::ranges::count(names, variable.name) == 0) names.push_back(variable.name);
    }
  }
  return names;
}

bool DeviceCode::isInKernelBody(const SourceLine& line) const {
  return isKernelsOwn(line, true);
}

bool DeviceCode::runsOncePerThread(const SourceLine& line) const {
  return isKernelsOwn(line, false);
}

bool DeviceCode::isKernelsOwn(const SourceLine& line, bool allowsLoops) const {
  const SourceFile& file = sources_->named(line.file);
  bool isFound = false;
  for (const std::unique_ptr<ModuleMap>& module : modules_) {
    for (const ptx::Function* function : module->functionsWithCodeOf(file)) {
      const FunctionMap& map = module->mapOf(*function);
      for (uint32_t at = 0; at < function->body().instructions.size(); ++at) {
        for (const SpotId id : map.lines().pathOf(map.lines().spotAt(at))) {
          const Spot& spot = map.lines().spot(id);
          if (spot.file != &file || spot.line != line.line) continue;
          if (!function->isKernel || spot.routine != 0) return false;
          if (!allowsLoops && map.flow().isInLoop(at)) return false;
          isFound = true;
        }
      }
    }
  }
  return isFound;
}

std::vector<fs::path> DeviceCode::files() const {
  std::set<fs::path> paths;
  for (const std::unique_ptr<ModuleMap>& module : modules_) {
    for (const SourceFile* file : module->files()) paths.insert(file->path());
  }
  return {paths.begin(), paths.end()};
}

bool DeviceCode::hasDebugInfo() const {
  return std::ranges::any_of(modules_, [](const std::unique_ptr<ModuleMap>& module) {
    return module->debugInfo().isPresent();
  });
}

fs::path DeviceCode::userPath(const fs::path& path) const {
  return sources_->named(path).path();
}

bool DeviceCode::isUserFile(const fs::path& path) const {
  return sources_->named(path).isUsers();
}

}  // namespace warpstep::debug
