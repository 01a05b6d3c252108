#pragma once

#include <array>

#include "vgpu/machine/warp.h"
#include "vgpu/memory/texture_descriptor.h"

namespace warpstep::vgpu {

/// The hardware keeps 8 bits of a filter's weights, and of a mipmap's level.
inline constexpr uint32_t kWeightSteps = 256;

/// In the order of PTX's names: 1d, 2d, 3d, cube.
enum class Geometry : uint8_t { Line, Plane, Volume, Cube };

/// Four channels of every lane, each the bits of a float or an integer.
using Texels = std::array<Row, 4>;
/// Likewise, of three axes.
using Coordinates = std::array<Row, 3>;

/// Of a mipmap, for every lane.
using Levels = std::array<float, kWarpSize>;

struct TexturePoints {
  Coordinates position;
  Row layer;
  Geometry geometry;
};

/// A texture or surface as some lanes see it. Results mean nothing for the other lanes. Methods
/// throw LaneFault where its memory has gone.
class Sampler {
 public:
  /// Throws LaneFault if `handle` is no texture or surface object.
  Sampler(Warp& warp, LaneMask lanes, uint64_t handle);

  const TextureDescriptor& texture() const { return texture_; }

  /// At whole coordinates, unfiltered. Out of range it gives the border's colour, or else zero.
  void fetch(const Row& x, const Row& y, const Row& z, bool hasBorder, Texels& texels) const;
  void sample(const TexturePoints& points, Texels& texels) const;
  /// From a mipmap.
  void sampleLevels(const TexturePoints& points, const Levels& levels, Texels& texels) const;
  /// One channel of each of the four texels that a linear filter would use.
  void gather(const TexturePoints& points, unsigned channel, Texels& texels) const;

 private:
  Warp& warp_;
  LaneMask lanes_;
  TextureDescriptor texture_;
};

}  // namespace warpstep::vgpu
