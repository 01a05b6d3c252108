#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpstep::debug {

/// A function at which an editor offers to run or debug.
struct EntryPoint {
  std::string name;
  int line = 0;  ///< Of its name.
  bool isKernel = false;

  bool operator==(const EntryPoint&) const = default;
};

inline constexpr size_t kMaxOutlinedBytes = size_t{16} << 20;

/// The definitions of `main` and of kernels, as far as they show without expanding macros.
/// Throws Error for text longer than `kMaxOutlinedBytes`.
std::vector<EntryPoint> findEntryPoints(std::string_view source);

}  // namespace warpstep::debug
