#pragma once

#include "base/files.h"
#include "toolchain/toolkit.h"

namespace warpstep::clangd {

struct Installation {
  fs::path program;
  int version = 0;  ///< The major one.
};

/// `chosen`, or else the newest clangd on this machine. Throws Error with the way to get one if
/// there is none, or it is too old.
Installation findClangd(const fs::path& chosen = {});

/// Throws Error unless this clangd can read the toolkit's headers.
void requireSupport(const Installation& clangd, const toolchain::Toolkit& toolkit);

}  // namespace warpstep::clangd
