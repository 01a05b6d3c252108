#pragma once

#include <string>
#include <vector>

#include "project/compile_commands.h"

namespace warpstep::clangd {

/// How clangd is to read a file. The lists start with a compiler's name and lack the file's.
struct Invocation {
  fs::path folder;
  std::vector<std::string> host;
  std::vector<std::string> device;  ///< With `__CUDA_ARCH__` defined. Empty for plain C and C++.
  std::vector<fs::path> includeFolders;  ///< The user's.

  bool operator==(const Invocation&) const = default;
};

/// Keeps what changes the meaning of the source, from nvcc's dialect or the host compiler's, and
/// adds what nvcc supplies unasked. Every other option is dropped, as clangd refuses unknown ones.
Invocation translate(const project::CompileCommand& command, const toolchain::Toolkit& toolkit,
                     int clangdVersion);

}  // namespace warpstep::clangd
