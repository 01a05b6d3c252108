#include "debug/code/function_map.h"

#include <algorithm>

namespace warpstep::debug {

FunctionMap::FunctionMap(const ptx::Function& function, const ModuleMap& module)
    : function_(function),
      module_(module),
      flow_(function.body()),
      lines_(function, flow_, module),
      sites_(findStopSites(function.body(), flow_, lines_)) {}

std::span<const StopSite> FunctionMap::sitesAt(uint32_t instruction) const {
  return {std::ranges::lower_bound(sites_, instruction, {}, &StopSite::instruction),
          std::ranges::upper_bound(sites_, instruction, {}, &StopSite::instruction)};
}

const Locals& FunctionMap::locals() const {
  if (!locals_) locals_ = std::make_unique<Locals>(*this);
  return *locals_;
}

}  // namespace warpstep::debug
