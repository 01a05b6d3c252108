#pragma once

#include <array>

#include "vgpu/machine/warp.h"
#include "vgpu/memory/texture_descriptor.h"

namespace warpstep::vgpu {

/// In the order of PTX's names: 1d, 2d, 3d, cube.
enum class Geometry : uint8_t { Line, Plane, Volume, Cube };

/// Four channels, each the bits of a float or an integer.
using Texel = std::array<uint32_t, 4>;

struct TexturePoint {
  Geometry geometry = Geometry::Line;
  std::array<float, 3> position{};
  uint32_t layer = 0;
};

/// One lane's view of a texture or surface. Methods throw LaneFault where its memory has gone.
class Sampler {
 public:
  /// Throws LaneFault if `handle` is no texture or surface object.
  Sampler(Warp& warp, unsigned lane, uint64_t handle);

  const TextureDescriptor& texture() const { return texture_; }

  /// At whole coordinates, unfiltered; zero out of range.
  Texel fetch(std::array<int32_t, 3> at) const;
  Texel sample(const TexturePoint& point) const;
  /// From a mipmap.
  Texel sampleLevel(const TexturePoint& point, float level) const;
  /// One channel of each of the four texels that a linear filter would use.
  Texel gather(const TexturePoint& point, unsigned channel) const;

 private:
  struct Footprint;

  Footprint footprintOf(TexturePoint point, bool isLinear) const;
  Texel texelOrBorder(std::array<int32_t, 3> at) const;
  uint32_t convertChannel(uint32_t raw, unsigned channel) const;
  bool givesFloats() const;

  Warp& warp_;
  unsigned lane_;
  TextureDescriptor texture_;
};

}  // namespace warpstep::vgpu
