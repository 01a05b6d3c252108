#pragma once

#include <stop_token>
#include <string>

#include "toolchain/toolkit.h"

namespace warpstep::lsp {

/// Markdown: the registers, shared memory and spills of each instance of `kernel` in the program
/// that warpstep last built from `source`, or why they are not known. Runs ptxas once a build.
std::string describeKernelResources(const fs::path& source, const std::string& kernel,
                                    const toolchain::Toolkit& toolkit,
                                    const std::stop_token& cancel);

}  // namespace warpstep::lsp
