#include "debug/code/module_map.h"

#include <algorithm>

#include "debug/code/function_map.h"

namespace warpstep::debug {

ModuleMap::ModuleMap(std::shared_ptr<const ptx::Module> module, SourceFiles& sources)
    : module_(std::move(module)), sources_(sources), debugInfo_(module_->sections()) {}

ModuleMap::~ModuleMap() = default;

const SourceFile* ModuleMap::file(uint32_t number) const {
  const auto [entry, isNew] = files_.try_emplace(number);
  if (isNew && !module_->fileName(number).empty()) {
    entry->second = &sources_.named(module_->fileName(number));
  }
  return entry->second;
}

std::set<const SourceFile*> ModuleMap::files() const {
  std::set<const SourceFile*> all;
  for (const auto& [number, name] : module_->files()) all.insert(file(number));
  all.erase(nullptr);
  return all;
}

const FunctionMap& ModuleMap::mapOf(const ptx::Function& function) const {
  std::unique_ptr<FunctionMap>& map = functions_[&function];
  if (!map) map = std::make_unique<FunctionMap>(function, *this);
  return *map;
}

const ModuleMap::FileIndex& ModuleMap::fileIndex() const {
  if (fileIndex_) return *fileIndex_;
  FileIndex index;
  for (const ptx::Function& function : module_->functions()) {
    if (!function.isDefined()) continue;
    std::set<const SourceFile*> used;
    for (const ptx::Location& location : function.scanLocations()) {
      if (location.line != 0) used.insert(file(location.file));
    }
    used.erase(nullptr);
    index.emplace_back(&function, std::move(used));
  }
  return fileIndex_.emplace(std::move(index));
}

std::vector<const ptx::Function*> ModuleMap::functionsWithCodeOf(const SourceFile& file) const {
  std::vector<const ptx::Function*> found;
  for (const auto& [function, used] : fileIndex()) {
    if (used.contains(&file)) found.push_back(function);
  }
  return found;
}

std::vector<const ptx::Function*> ModuleMap::functionsWithUserCode() const {
  std::vector<const ptx::Function*> found;
  for (const auto& [function, used] : fileIndex()) {
    if (std::ranges::any_of(used, &SourceFile::isUsers)) found.push_back(function);
  }
  return found;
}

}  // namespace warpstep::debug
