#include "vgpu/instructions/sampler.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "vgpu/instructions/float_formats.h"
#include "vgpu/machine/lane_memory.h"

namespace warpstep::vgpu {
namespace {

/// A coordinate that stands for the border.
constexpr int32_t kOutside = -1;
/// The hardware keeps 8 bits of a filter's weights.
constexpr double kWeightSteps = 256;

int32_t applyMode(int64_t index, int64_t size, AddressMode mode) {
  switch (mode) {
    case AddressMode::Wrap:
      return (index % size + size) % size;
    case AddressMode::Mirror: {
      const int64_t within = (index % (2 * size) + 2 * size) % (2 * size);
      return within < size ? within : 2 * size - 1 - within;
    }
    case AddressMode::Border:
      return index >= 0 && index < size ? index : kOutside;
    case AddressMode::Clamp:
      break;
  }
  return std::clamp<int64_t>(index, 0, size - 1);
}

/// Turns a direction into normalised coordinates on the face that it points at.
TexturePoint onCubeFace(const TexturePoint& point) {
  const auto [x, y, z] = point.position;
  const auto onFace = [&](unsigned face, float major, float s, float t) {
    const float size = std::abs(major);
    return TexturePoint{Geometry::Plane,
                        {(s / size + 1) / 2, (t / size + 1) / 2},
                        6 * point.layer + face + (major < 0 ? 1 : 0)};
  };
  if (std::abs(x) > std::abs(y) && std::abs(x) > std::abs(z))
    return onFace(0, x, x < 0 ? z : -z, -y);
  if (std::abs(y) > std::abs(z)) return onFace(2, y, x, y < 0 ? -z : z);
  return onFace(4, z, z < 0 ? -x : x, -y);
}

class WeightedSum {
 public:
  void add(const Texel& texel, double weight) {
    for (size_t channel = 0; channel < sums_.size(); ++channel) {
      sums_[channel] += weight * std::bit_cast<float>(texel[channel]);
    }
  }

  Texel result() const {
    Texel texel;
    std::ranges::transform(sums_, texel.begin(), [](double sum) {
      return std::bit_cast<uint32_t>(static_cast<float>(sum));
    });
    return texel;
  }

 private:
  std::array<double, 4> sums_{};
};

}  // namespace

/// For each axis, the two texels round a point and the weight of the second.
struct Sampler::Footprint {
  std::array<std::array<int32_t, 2>, 3> indices{};
  std::array<double, 3> weights{};
};

Sampler::Sampler(Warp& warp, unsigned lane, uint64_t handle) : warp_(warp), lane_(lane) {
  const Region* region = warp.block().core().regionAt(handle);
  if (region != nullptr && !region->isWritable && region->range.contains(handle, sizeof texture_)) {
    std::memcpy(&texture_, region->at(handle), sizeof texture_);
    if (texture_.channels <= 4 && texture_.channelBytes - 1U < 4 &&
        std::min({texture_.width, texture_.height, texture_.depth}) > 0) {
      return;
    }
  }
  throw LaneFault{
      lane,
      {.kind = FaultKind::InvalidPointer,
       .detail = fmt::format("uses {:#x}, which is no live texture or surface object", handle)}};
}

bool Sampler::givesFloats() const {
  return texture_.kind == ChannelKind::Float ||
         (texture_.readsNormalised && texture_.channelBytes < 4);
}

uint32_t Sampler::convertChannel(uint32_t raw, unsigned channel) const {
  const unsigned spareBits = 32 - 8 * texture_.channelBytes;
  if (texture_.kind == ChannelKind::Float) {
    return spareBits == 0 ? raw : std::bit_cast<uint32_t>(Half::widen(raw));
  }
  const bool isSigned = texture_.kind == ChannelKind::Signed;
  if (isSigned) raw = static_cast<int32_t>(raw << spareBits) >> spareBits;
  if (!givesFloats()) return raw;
  const auto highest = static_cast<float>(UINT32_MAX >> (spareBits + (isSigned ? 1 : 0)));
  float value = std::max(static_cast<float>(static_cast<int32_t>(raw)) / highest, -1.0F);
  if (texture_.isSrgb && channel < 3) {
    value = value <= 0.04045F ? value / 12.92F : std::pow((value + 0.055F) / 1.055F, 2.4F);
  }
  return std::bit_cast<uint32_t>(value);
}

Texel Sampler::fetch(std::array<int32_t, 3> at) const {
  const auto [x, y, z] = std::bit_cast<std::array<uint32_t, 3>>(at);
  Texel texel{};
  if (x >= texture_.width || y >= texture_.height || z >= texture_.depth) return texel;
  const unsigned size = texture_.channels * texture_.channelBytes;
  const uint64_t address =
      texture_.address + z * texture_.slicePitch + y * texture_.rowPitch + uint64_t{x} * size;
  const Region* region = warp_.block().core().regionAt(address);
  if (region == nullptr || !region->range.contains(address, size)) {
    raiseAccessFault(warp_, lane_, address, size, AccessKind::Read);
  }
  const std::byte* bytes = region->at(address);
  region->noteAccess(bytes, size, AccessKind::Read);
  for (unsigned channel = 0; channel < texture_.channels; ++channel) {
    uint32_t raw = 0;
    std::memcpy(&raw, bytes + channel * texture_.channelBytes, texture_.channelBytes);
    texel[channel] = convertChannel(raw, channel);
  }
  return texel;
}

Texel Sampler::texelOrBorder(std::array<int32_t, 3> at) const {
  if (std::ranges::count(at, kOutside) == 0) return fetch(at);
  Texel border{};
  for (unsigned channel = 0; channel < texture_.channels; ++channel) {
    border[channel] = std::bit_cast<uint32_t>(texture_.borderColour[channel]);
  }
  return border;
}

Sampler::Footprint Sampler::footprintOf(TexturePoint point, bool isLinear) const {
  constexpr double kFarAway = 1e15;
  const bool isCube = point.geometry == Geometry::Cube;
  if (isCube) point = onCubeFace(point);
  const bool isNormalised = texture_.hasNormalisedCoordinates || isCube;
  const std::array<uint32_t, 3> sizes = {texture_.width, texture_.height, texture_.depth};
  Footprint footprint;
  footprint.indices[2].fill(static_cast<int32_t>(std::min(point.layer, texture_.depth - 1)));
  for (size_t axis = 0; axis <= static_cast<size_t>(point.geometry); ++axis) {
    AddressMode mode = texture_.addressModes[axis];
    if (isCube || (!isNormalised && mode != AddressMode::Border)) mode = AddressMode::Clamp;
    double at = static_cast<double>(point.position[axis]) * (isNormalised ? sizes[axis] : 1);
    at = std::isnan(at) ? 0 : std::clamp(at, -kFarAway, kFarAway);
    if (isLinear) at = std::floor((at - 0.5) * kWeightSteps + 0.5) / kWeightSteps;
    const double first = std::floor(at);
    const auto index = static_cast<int64_t>(first);
    footprint.indices[axis] = {applyMode(index, sizes[axis], mode),
                               isLinear ? applyMode(index + 1, sizes[axis], mode) : 0};
    footprint.weights[axis] = at - first;
  }
  return footprint;
}

Texel Sampler::sample(const TexturePoint& point) const {
  const bool isLinear = texture_.filter == FilterMode::Linear && givesFloats();
  const auto [indices, weights] = footprintOf(point, isLinear);
  if (!isLinear) return texelOrBorder({indices[0][0], indices[1][0], indices[2][0]});
  WeightedSum sum;
  for (unsigned corner = 0; corner < 8; ++corner) {
    std::array<int32_t, 3> at{};
    double weight = 1;
    for (unsigned axis = 0; axis < 3; ++axis) {
      const unsigned side = corner >> axis & 1;
      at[axis] = indices[axis][side];
      weight *= side == 1 ? weights[axis] : 1 - weights[axis];
    }
    if (weight != 0) sum.add(texelOrBorder(at), weight);
  }
  return sum.result();
}

Texel Sampler::sampleLevel(const TexturePoint& point, float level) const {
  constexpr float kMaxLevel = 32;
  level = std::fmin(std::fmax(level + texture_.levelBias, texture_.minLevel), texture_.maxLevel);
  level = std::fmin(std::fmax(level, 0.0F), kMaxLevel);
  const bool blends = texture_.levelFilter == FilterMode::Linear && givesFloats();
  if (!blends) level = std::floor(level + 0.5F);
  Sampler chosen = *this;
  const float blend = level - std::floor(level);
  for (auto steps = static_cast<int>(level); steps > 0 && chosen.texture_.nextLevel != 0; --steps) {
    chosen.texture_ = Sampler(warp_, lane_, chosen.texture_.nextLevel).texture_;
  }
  if (blend == 0 || chosen.texture_.nextLevel == 0) return chosen.sample(point);
  WeightedSum sum;
  sum.add(chosen.sample(point), 1 - blend);
  sum.add(Sampler(warp_, lane_, chosen.texture_.nextLevel).sample(point), blend);
  return sum.result();
}

Texel Sampler::gather(const TexturePoint& point, unsigned channel) const {
  const auto indices = footprintOf(point, true).indices;
  const auto at = [&](unsigned x, unsigned y) {
    return texelOrBorder({indices[0][x], indices[1][y], indices[2][0]})[channel];
  };
  return {at(0, 1), at(1, 1), at(1, 0), at(0, 0)};
}

}  // namespace warpstep::vgpu
