#pragma once

#include <memory>
#include <span>
#include <vector>

#include "debug/code/line_table.h"
#include "debug/code/locals.h"
#include "debug/code/stop_sites.h"

namespace warpstep::debug {

/// How one PTX function relates to its source.
class FunctionMap {
 public:
  FunctionMap(const ptx::Function& function, const ModuleMap& module);

  const ptx::Function& function() const { return function_; }
  const ModuleMap& module() const { return module_; }
  const ControlFlow& flow() const { return flow_; }
  const LineTable& lines() const { return lines_; }
  const std::vector<StopSite>& sites() const { return sites_; }
  std::span<const StopSite> sitesAt(uint32_t instruction) const;
  /// Worked out on first use.
  const Locals& locals() const;

 private:
  const ptx::Function& function_;
  const ModuleMap& module_;
  ControlFlow flow_;
  LineTable lines_;
  std::vector<StopSite> sites_;
  mutable std::unique_ptr<Locals> locals_;
};

}  // namespace warpstep::debug
