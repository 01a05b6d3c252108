#pragma once

#include <array>
#include <cstdint>

#include "vgpu/runtime/task.h"

namespace warpstep::vgpu::runtime {

/// `cudaChannelFormatDesc`
struct ChannelFormat {
  enum class Kind : uint32_t { Signed, Unsigned, Float, None };

  std::array<int32_t, 4> bits{};
  Kind kind = Kind::None;

  /// Throws CallFailure unless it describes 1, 2 or 4 equal channels.
  uint32_t channels() const;
  uint32_t elementSize() const { return channels() * bits[0] / 8; }
};

/// A `cudaArray`: here, plain rows in device memory.
struct Array {
  static constexpr uint32_t kLayered = 1;
  static constexpr uint32_t kCubemap = 4;

  ChannelFormat format;
  Extent extent;  ///< In elements, as the program gave it: 0 for a dimension that it lacks.
  uint32_t flags = 0;
  Region rows;

  /// The width in bytes, and 1 for a dimension that it lacks.
  Extent bytes() const;
};

}  // namespace warpstep::vgpu::runtime
