// Each stage is a loop over all lanes, so that only reading the texels is done one at a time.

#include "vgpu/instructions/sampler.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "vgpu/instructions/bits.h"
#include "vgpu/instructions/float_formats.h"
#include "vgpu/instructions/texel_formats.h"
#include "vgpu/machine/lane_memory.h"

namespace warpstep::vgpu {
namespace {

using Weights = std::array<float, kWarpSize>;
using Offsets = std::array<uint64_t, kWarpSize>;
using Sums = std::array<std::array<double, kWarpSize>, 4>;

/// Along one axis, the two texels round each point.
struct Neighbours {
  std::array<Row, 2> indices;
  Row fraction;  ///< The second one's share, of kWeightSteps.
};
using Footprints = std::array<Neighbours, 3>;

/// Indices that repeat must be within twice the size of the origin, and a little more.
[[gnu::always_inline]] inline void applyMode(Row& indices, int32_t size, AddressMode mode) {
  if (mode == AddressMode::Border) return;
  const int32_t period = 2 * size;
  for (uint32_t& word : indices.words) {
    auto index = static_cast<int32_t>(word);
    if (mode != AddressMode::Clamp) {
      index += index < 0 ? period : 0;
      index += index < 0 ? period : index >= period ? -period : 0;
      const int32_t folded = mode == AddressMode::Wrap ? index - size : period - 1 - index;
      index = index < size ? index : folded;
    }
    word = index < 0 ? 0 : index < size ? index : size - 1;
  }
}

/// The hardware cuts a normalised coordinate to a multiple of one over this. So 3.0f / 7 lies in
/// the third of seven texels, though the float is a little more than three sevenths.
double coordinateSteps(const TextureDescriptor& texture, unsigned axes) {
  const uint32_t longest = axes < 3 ? std::max(texture.width, texture.height)
                                    : 4 * std::max({texture.width, texture.height, texture.depth});
  return longest <= 8192 ? 1 << 21 : longest <= 65536 ? 1 << 22 : 1 << 23;
}

/// `steps` is that of normalised coordinates, and 0 for others.
[[gnu::target_clones("avx2", "default")]] void findNeighbours(const Row& position, int32_t size,
                                                              double steps, bool isLinear,
                                                              AddressMode mode, Neighbours& found) {
  constexpr double kFarAway = 1 << 30;
  const bool repeats = mode == AddressMode::Wrap || mode == AddressMode::Mirror;
  const double scale = steps != 0 ? size / steps : 1;
#pragma GCC ivdep
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    double at = std::bit_cast<float>(flushSubnormal(position[lane]));
    if (repeats) at -= 2 * std::trunc(at / 2);
    if (steps != 0) at = std::floor(at * steps) * scale;
    at = std::isnan(at) ? 0 : at;
    at = at > kFarAway ? kFarAway : at;
    at = at < -kFarAway ? -kFarAway : at;
    if (isLinear) at = std::floor((at - 0.5) * kWeightSteps + 0.5) / kWeightSteps;
    const double first = std::floor(at);
    found.indices[0][lane] = static_cast<int32_t>(first);
    found.indices[1][lane] = static_cast<int32_t>(first) + 1;
    found.fraction[lane] = static_cast<int32_t>((at - first) * kWeightSteps);
  }
  applyMode(found.indices[0], size, mode);
  if (!isLinear) return;
  applyMode(found.indices[1], size, mode);
  if (mode != AddressMode::Clamp) return;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    found.fraction[lane] &= predicate(found.indices[0][lane] != found.indices[1][lane]);
  }
}

/// The hardware shares whole steps out along z, then x, then y, and rounds each time. Bit 0 of
/// `corner` is x. Returns whether any lane gives it weight.
[[gnu::target_clones("avx2", "default")]] bool weighCorner(const Footprints& footprints,
                                                           unsigned corner, Weights& weights) {
  const auto share = [](uint32_t whole, uint32_t fraction, bool isSecond, uint32_t tie) {
    const uint32_t second = (whole * fraction + kWeightSteps / 2 - 1 + tie) / kWeightSteps;
    return isSecond ? second : whole - second;
  };
  uint32_t any = 0;
#pragma GCC ivdep
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    uint32_t steps = share(kWeightSteps, footprints[2].fraction[lane], (corner & 4) != 0, 1);
    steps = share(steps, footprints[0].fraction[lane], (corner & 1) != 0, 1);
    steps = share(steps, footprints[1].fraction[lane], (corner & 2) != 0, corner & 1);
    weights[lane] = static_cast<float>(static_cast<int32_t>(steps)) / kWeightSteps;
    any |= steps;
  }
  return any != 0;
}

/// Turns a lane's direction into normalised coordinates on the face that it points at.
void projectOnCube(TexturePoints& points, unsigned lane, uint32_t layers) {
  const auto along = [&](size_t axis) { return std::bit_cast<float>(points.position[axis][lane]); };
  const float scale = 1 / std::max({std::abs(along(0)), std::abs(along(1)), std::abs(along(2))});
  const auto [x, y, z] = std::array{along(0) * scale, along(1) * scale, along(2) * scale};
  const auto across = [](float slope) {
    constexpr float kSteps = 1 << 23;
    return std::bit_cast<uint32_t>(std::floor(slope * kSteps) / (2 * kSteps) + 0.5F);
  };
  const auto onFace = [&](unsigned face, float major, float s, float t) {
    points.position[0][lane] = across(s);
    points.position[1][lane] = across(t);
    points.layer[lane] = 6 * std::min(points.layer[lane], layers - 1) + face + (major < 0 ? 1 : 0);
  };
  if (std::abs(x) > std::abs(y) && std::abs(x) > std::abs(z)) {
    onFace(0, x, x < 0 ? z : -z, -y);
  } else if (std::abs(y) > std::abs(z)) {
    onFace(2, y, x, y < 0 ? -z : z);
  } else {
    onFace(4, z, z < 0 ? -x : x, -y);
  }
}

/// Returns the number of axes. The others have only their first index.
unsigned findFootprints(const TextureDescriptor& texture, const TexturePoints& given, bool isLinear,
                        Footprints& footprints) {
  const bool isCube = given.geometry == Geometry::Cube;
  TexturePoints onFaces;
  if (isCube) {
    onFaces = given;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      projectOnCube(onFaces, lane, texture.depth / 6);
  }
  const TexturePoints& points = isCube ? onFaces : given;
  const unsigned axes = isCube ? 2 : static_cast<unsigned>(given.geometry) + 1;
  const bool isNormalised = texture.hasNormalisedCoordinates || isCube;
  const std::array<uint32_t, 3> sizes = {texture.width, texture.height, texture.depth};
  footprints[1].indices[0].fill(0);
  for (unsigned axis = axes; axis < footprints.size(); ++axis) footprints[axis].fraction.fill(0);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    footprints[2].indices[0][lane] = std::min(points.layer[lane], sizes[2] - 1);
  }
  for (unsigned axis = 0; axis < axes; ++axis) {
    AddressMode mode = texture.addressModes[axis];
    if (!isNormalised && mode != AddressMode::Border) mode = AddressMode::Clamp;
    findNeighbours(points.position[axis], static_cast<int32_t>(sizes[axis]),
                   isNormalised ? coordinateSteps(texture, axes) : 0, isLinear, mode,
                   footprints[axis]);
  }
  return axes;
}

/// Returns those of `lanes` that are within the texture. The others get the offset 0.
[[gnu::target_clones("avx2", "default")]] LaneMask findOffsets(const TextureDescriptor& texture,
                                                               const Row& x, const Row& y,
                                                               const Row& z, LaneMask lanes,
                                                               Offsets& offsets) {
  const TextureDescriptor own = texture;
  const uint32_t size = own.channels * own.channelBytes;
  LaneMask inside = 0;
#pragma GCC ivdep
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t bit = lanes & kLaneBits[lane] & predicate(x[lane] < own.width) &
                         predicate(y[lane] < own.height) & predicate(z[lane] < own.depth);
    const uint32_t keep = predicate(bit != 0);
    inside |= bit;
    offsets[lane] = (z[lane] & keep) * own.slicePitch + (y[lane] & keep) * own.rowPitch +
                    uint64_t{x[lane] & keep} * size;
  }
  return inside;
}

/// The first texel. Throws LaneFault unless the lanes can read theirs.
const std::byte* placeTexels(Warp& warp, const TextureDescriptor& texture, const Offsets& offsets,
                             LaneMask lanes) {
  const unsigned size = texture.channels * texture.channelBytes;
  const Region* region = warp.block().core().regionAt(texture.address);
  const uint64_t last = (texture.depth - 1) * texture.slicePitch +
                        (texture.height - 1) * texture.rowPitch +
                        uint64_t{texture.width - 1} * size;
  const bool isAllThere = region != nullptr && region->range.contains(texture.address, last + size);
  for (const unsigned lane : EachLane{isAllThere && !region->isWatched ? 0 : lanes}) {
    const uint64_t address = texture.address + offsets[lane];
    if (region == nullptr || !region->range.contains(address, size)) {
      raiseAccessFault(warp, lane, address, size, AccessKind::Read);
    }
    region->noteAccess(region->at(address), size, AccessKind::Read);
  }
  return region->at(texture.address);
}

template <typename Channel>
void readChannel(const std::byte* first, const Offsets& offsets, Row& words) {
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    Channel raw;
    std::memcpy(&raw, first + offsets[lane], sizeof raw);
    words[lane] = raw;
  }
}

/// A texel without weight is left out, as it may be infinite.
[[gnu::target_clones("avx2", "default")]] void addWeighted(const Texels& texels,
                                                           const Weights& weights,
                                                           unsigned channels, Sums& sums) {
  for (unsigned channel = 0; channel < channels; ++channel) {
#pragma GCC ivdep
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const uint32_t bits = texels[channel][lane] & predicate(weights[lane] != 0);
      sums[channel][lane] += static_cast<double>(weights[lane]) * std::bit_cast<float>(bits);
    }
  }
}

void roundSums(const Sums& sums, unsigned channels, Texels& texels) {
  for (unsigned channel = 0; channel < channels; ++channel) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      texels[channel][lane] = std::bit_cast<uint32_t>(static_cast<float>(sums[channel][lane]));
    }
  }
}

}  // namespace

Sampler::Sampler(Warp& warp, LaneMask lanes, uint64_t handle) : warp_(warp), lanes_(lanes) {
  const Region* region = warp.block().core().regionAt(handle);
  if (region != nullptr && !region->isWritable && region->range.contains(handle, sizeof texture_)) {
    std::memcpy(&texture_, region->at(handle), sizeof texture_);
    if (texture_.channels <= 4 && texture_.channelBytes <= 4 &&
        std::has_single_bit(texture_.channelBytes) &&
        std::min({texture_.width, texture_.height, texture_.depth}) > 0) {
      return;
    }
  }
  throw LaneFault{
      firstLane(lanes),
      {.kind = FaultKind::InvalidPointer,
       .detail = fmt::format("uses {:#x}, which is no live texture or surface object", handle)}};
}

void Sampler::fetch(const Row& x, const Row& y, const Row& z, bool hasBorder,
                    Texels& texels) const {
  Offsets offsets;
  const LaneMask inside = findOffsets(texture_, x, y, z, lanes_, offsets);
  const std::byte* first = inside != 0 ? placeTexels(warp_, texture_, offsets, inside) : nullptr;
  const unsigned bytes = texture_.channelBytes;
  const auto read = bytes == 4   ? readChannel<uint32_t>
                    : bytes == 2 ? readChannel<uint16_t>
                                 : readChannel<uint8_t>;
  for (unsigned channel = 0; channel < texels.size(); ++channel) {
    Row& words = texels[channel];
    if (channel >= texture_.channels) {
      words.fill(0);
      continue;
    }
    inside != 0 ? read(first + channel * bytes, offsets, words) : words.fill(0);
    if (const LaneMask outside = lanes_ & ~inside; outside != 0) {
      const uint32_t border = hasBorder ? borderBits(texture_, channel) : 0;
      for (const unsigned lane : EachLane{outside}) words[lane] = border;
    }
    if (bytes < 4) widenChannel(texture_, channel, words);
  }
}

void Sampler::sample(const TexturePoints& points, Texels& texels) const {
  const bool isLinear = texture_.filter == FilterMode::Linear && givesFloats(texture_);
  Footprints footprints;
  const unsigned axes = findFootprints(texture_, points, isLinear, footprints);
  const auto fetchCorner = [&](unsigned corner) {
    fetch(footprints[0].indices[corner & 1], footprints[1].indices[corner >> 1 & 1],
          footprints[2].indices[corner >> 2], /*hasBorder=*/true, texels);
  };
  if (!isLinear) {
    fetchCorner(0);
    return;
  }
  Sums sums;
  std::fill_n(sums.begin(), texture_.channels, Sums::value_type{});
  for (unsigned corner = 0; corner < 1U << axes; ++corner) {
    Weights weights;
    // Points often lie on the centres of texels.
    if (!weighCorner(footprints, corner, weights) && corner != 0) continue;
    fetchCorner(corner);
    addWeighted(texels, weights, texture_.channels, sums);
  }
  roundSums(sums, texture_.channels, texels);
}

void Sampler::sampleLevels(const TexturePoints& points, const Levels& levels,
                           Texels& texels) const {
  constexpr unsigned kMaxLevel = 32;
  if (texture_.nextLevel == 0) {
    sample(points, texels);
    return;
  }
  const bool blends = texture_.levelFilter == FilterMode::Linear && givesFloats(texture_);
  Weights wanted;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const float level =
        std::fmax(std::fmin(std::fmax(levels[lane], texture_.minLevel), texture_.maxLevel), 0.0F);
    wanted[lane] =
        blends ? std::floor(level * kWeightSteps) / kWeightSteps : std::floor(level + 0.5F);
  }
  Sums sums{};
  Texels part{};
  texels = {};
  Sampler level = *this;
  for (unsigned number = 0;; ++number) {
    const bool isLast = level.texture_.nextLevel == 0 || number == kMaxLevel;
    Weights shares{};
    level.lanes_ = 0;
    for (const unsigned lane : EachLane{lanes_}) {
      const float beyond = wanted[lane] - static_cast<float>(number);
      shares[lane] = isLast && beyond > 0 ? 1 : std::fmax(1 - std::abs(beyond), 0.0F);
      if (shares[lane] != 0) level.lanes_ |= laneBit(lane);
    }
    if (level.lanes_ != 0) level.sample(points, part);
    if (blends) addWeighted(part, shares, texture_.channels, sums);
    for (const unsigned lane : EachLane{level.lanes_}) {
      for (size_t word = 0; word < part.size(); ++word) texels[word][lane] = part[word][lane];
    }
    if (isLast) break;
    level.texture_ = Sampler(warp_, lanes_, level.texture_.nextLevel).texture_;
  }
  if (blends) roundSums(sums, texture_.channels, texels);
}

void Sampler::gather(const TexturePoints& points, unsigned channel, Texels& texels) const {
  constexpr std::array<std::array<size_t, 2>, 4> kCorners = {{{0, 1}, {1, 1}, {1, 0}, {0, 0}}};
  Footprints footprints{};
  findFootprints(texture_, points, /*isLinear=*/true, footprints);
  Texels corner;
  for (size_t index = 0; index < kCorners.size(); ++index) {
    const auto [x, y] = kCorners[index];
    fetch(footprints[0].indices[x], footprints[1].indices[y], footprints[2].indices[0],
          /*hasBorder=*/true, corner);
    texels[index] = corner[channel];
  }
}

}  // namespace warpstep::vgpu
