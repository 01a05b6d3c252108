#pragma once

#include <memory>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "debug/code/source_files.h"
#include "ptx/dwarf/debug_info.h"
#include "ptx/module.h"

namespace warpstep::debug {

class FunctionMap;

/// How one PTX module relates to its sources. Each part is worked out on first use, so one thread
/// at a time may use it.
class ModuleMap {
 public:
  ModuleMap(std::shared_ptr<const ptx::Module> module, SourceFiles& sources);
  ~ModuleMap();

  const ptx::Module& module() const { return *module_; }
  const ptx::dwarf::DebugInfo& debugInfo() const { return debugInfo_; }

  /// By its `.file` number; null if there is none.
  const SourceFile* file(uint32_t number) const;
  std::set<const SourceFile*> files() const;

  /// The function must be defined in this module.
  const FunctionMap& mapOf(const ptx::Function& function) const;
  /// Those with any code from that file, inlined code too.
  std::vector<const ptx::Function*> functionsWithCodeOf(const SourceFile& file) const;
  std::vector<const ptx::Function*> functionsWithUserCode() const;

 private:
  using FileIndex = std::vector<std::pair<const ptx::Function*, std::set<const SourceFile*>>>;
  const FileIndex& fileIndex() const;

  std::shared_ptr<const ptx::Module> module_;
  SourceFiles& sources_;
  ptx::dwarf::DebugInfo debugInfo_;
  mutable std::unordered_map<uint32_t, const SourceFile*> files_;
  mutable std::optional<FileIndex> fileIndex_;
  mutable std::unordered_map<const ptx::Function*, std::unique_ptr<FunctionMap>> functions_;
};

}  // namespace warpstep::debug
