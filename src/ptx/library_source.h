#pragma once

#include "base/files.h"

namespace warpstep::ptx {

/// Whether a file that debug information names is the CUDA toolkit's, the compiler's or the
/// system's, or one that nvcc generated. It looks at the disk, so callers should remember.
bool isLibrarySource(const fs::path& file);

}  // namespace warpstep::ptx
