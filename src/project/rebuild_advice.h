#pragma once

#include <optional>
#include <string>

#include "base/files.h"

namespace warpstep::project {

/// Why an executable that someone else built is unfit for debugging kernels.
struct RebuildAdvice {
  std::string reason;  ///< A sentence.
  bool canRun = true;  ///< False if the device cannot even run it.
  fs::path target;     ///< A source of it, from which warpstep can build; empty if none was found.
};

/// Nothing for an executable that is fit, or has no kernels. Sources are looked for around the
/// executable and below the current folder.
std::optional<RebuildAdvice> adviseRebuild(const fs::path& executable, bool onVirtualGpu);

}  // namespace warpstep::project
