#pragma once

#include "base/files.h"
#include "toolchain/toolkit.h"

namespace warpstep::toolchain {

/// Whether `compiler` runs and is no newer than the toolkit allows.
bool accepts(const Toolkit& toolkit, const fs::path& compiler);

/// A C++ compiler that the toolkit accepts: the one that NVCC_CCBIN or CUDAHOSTCXX names, the
/// default g++, or the newest other that is installed. Throws Error that names one to install.
fs::path findHostCompiler(const Toolkit& toolkit);

}  // namespace warpstep::toolchain
