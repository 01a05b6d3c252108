#pragma once

#include <cstdint>
#include <string>

namespace warpstep::vgpu {

/// Where a kernel's `printf` finds its format, its arguments and their strings.
class PrintfMemory {
 public:
  /// Up to 8 bytes, as a number. Throws if they cannot be read.
  virtual uint64_t read(uint64_t address, unsigned size) const = 0;
  /// Up to its zero, but no more than `limit` characters.
  std::string readString(uint64_t address, size_t limit = size_t{1} << 20) const;

 protected:
  ~PrintfMemory() = default;
};

/// Appends to `output`, and returns what CUDA's printf does: the number of arguments used, or -1
/// for a null format. What is no conversion is printed as it stands. Widths and precisions are
/// cut to 4096.
int formatPrintf(const PrintfMemory& memory, uint64_t format, uint64_t arguments,
                 std::string& output);

}  // namespace warpstep::vgpu
