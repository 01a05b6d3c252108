#include "vgpu/instructions/texel_formats.h"

#include <bit>
#include <cmath>

#include "vgpu/instructions/float_formats.h"

namespace warpstep::vgpu {
namespace {

/// The last of two or four channels is opacity.
bool isSrgbColour(const TextureDescriptor& texture, unsigned channel) {
  return texture.isSrgb && (channel == 0 || channel + 1 < texture.channels);
}

[[gnu::target_clones("avx2", "default")]] void widenAll(const TextureDescriptor& texture,
                                                        unsigned channel, Row& words) {
  if (texture.kind == ChannelKind::Float) {
    for (uint32_t& word : words.words) word = std::bit_cast<uint32_t>(Half::widen(word));
    return;
  }
  const unsigned spareBits = 32 - 8 * texture.channelBytes;
  const bool isSigned = texture.kind == ChannelKind::Signed;
  if (isSigned) {
    for (uint32_t& word : words.words) word = static_cast<int32_t>(word << spareBits) >> spareBits;
  }
  if (!givesFloats(texture)) return;
  const auto highest = static_cast<float>(UINT32_MAX >> (spareBits + (isSigned ? 1 : 0)));
  for (uint32_t& word : words.words) {
    const float value = static_cast<float>(static_cast<int32_t>(word)) / highest;
    word = std::bit_cast<uint32_t>(value < -1 ? -1.0F : value);
  }
  if (!isSrgbColour(texture, channel)) return;
  for (uint32_t& word : words.words) {
    const auto value = std::bit_cast<float>(word);
    word = std::bit_cast<uint32_t>(value <= 0.04045F ? value / 12.92F
                                                     : std::pow((value + 0.055F) / 1.055F, 2.4F));
  }
}

}  // namespace

bool givesFloats(const TextureDescriptor& texture) {
  return texture.kind == ChannelKind::Float ||
         (texture.readsNormalised && texture.channelBytes < 4);
}

uint32_t borderBits(const TextureDescriptor& texture, unsigned channel) {
  float colour = texture.borderColour[channel];
  const auto bits = std::bit_cast<uint32_t>(colour);
  const unsigned width = 8 * texture.channelBytes;
  if (width == 32) return bits;
  if (texture.kind == ChannelKind::Float)
    return Half::narrow(bits, static_cast<uint32_t>(Rounding::Zero));
  const uint32_t mask = (1U << width) - 1;
  if (!givesFloats(texture)) return bits & mask;

  const bool isSigned = texture.kind == ChannelKind::Signed;
  colour = std::fmin(std::fmax(colour, isSigned ? -1.0F : 0.0F), 1.0F);
  if (isSrgbColour(texture, channel)) {
    colour = colour <= 0.0031308F ? colour * 12.92F : 1.055F * std::pow(colour, 1 / 2.4F) - 0.055F;
  }
  // The hardware keeps four more bits than the texel has, and rounds a tie down.
  const double highest = isSigned ? mask / 2 : mask;
  const double steps = 16 * (highest + 1);
  const double magnitude = std::ceil(std::floor(std::abs(colour) * steps) / steps * highest - 0.5);
  return static_cast<int32_t>(std::copysign(magnitude, colour)) & mask;
}

void widenChannel(const TextureDescriptor& texture, unsigned channel, Row& words) {
  widenAll(texture, channel, words);
}

}  // namespace warpstep::vgpu
