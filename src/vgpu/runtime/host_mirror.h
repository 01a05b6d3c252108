#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "vgpu/runtime/channel.h"

namespace warpstep::vgpu::runtime {

/// What kernels see of memory that the program has passed to cudaHostRegister. Such memory shares
/// its pages with the program's other data, so it cannot be mapped; kernels get a copy instead.
class HostMirror {
 public:
  /// `copy` is zeroed memory of the same size.
  HostMirror(uint64_t hostAddress, uint64_t deviceAddress, std::span<std::byte> copy)
      : hostAddress_(hostAddress),
        deviceAddress_(deviceAddress),
        copy_(copy),
        agreed_(copy.size()) {}

  uint64_t deviceAddress() const { return deviceAddress_; }

  /// Gives each side the bytes that the other has changed since the last time.
  void reconcile(Channel& host);

 private:
  uint64_t hostAddress_;
  uint64_t deviceAddress_;
  std::span<std::byte> copy_;
  std::vector<std::byte> agreed_;
};

}  // namespace warpstep::vgpu::runtime
