#pragma once

#include <string>
#include <vector>

#include "toolchain/command_line.h"

namespace warpstep::toolchain {

/// Built for where there is no card and the project leaves the choice open. It has all that
/// everyday kernels use (bfloat16, asynchronous copies, warp reductions).
inline constexpr int kVirtualArchitecture = 80;

/// 90 and "a" for sm_90a.
struct Architecture {
  int number = 0;
  std::string suffix;

  auto operator<=>(const Architecture&) const = default;
  std::string text() const { return std::to_string(number) + suffix; }
};

/// Those that an nvcc command compiles its sources for, lowest first. None for `native` or `all`.
std::vector<Architecture> requestedArchitectures(const CommandLine& line);

struct ArchitectureChoice {
  Architecture ptx;
  std::vector<Architecture> machineCode;
  std::string note;  ///< Set where the project's own wish could not be met.
};

/// One PTX architecture serves, since each more would repeat the whole compilation: the project's
/// best for the card, or for the virtual GPU where `cards` is empty.
ArchitectureChoice chooseArchitectures(const std::vector<Architecture>& requested,
                                       const std::vector<int>& supported,
                                       const std::vector<int>& cards);

}  // namespace warpstep::toolchain
