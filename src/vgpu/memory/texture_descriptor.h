#pragma once

#include <array>
#include <cstdint>

namespace warpstep::vgpu {

/// These three have the numbers of the runtime's enumerations.
enum class ChannelKind : uint8_t { Signed, Unsigned, Float };
enum class AddressMode : uint8_t { Wrap, Clamp, Mirror, Border };
enum class FilterMode : uint8_t { Point, Linear };

/// A texture object or surface object is the address of one of these in constant memory.
/// Captures hold these bytes, so a change of the layout needs a new version of their format.
struct TextureDescriptor {
  uint64_t address = 0;     ///< Of the first texel.
  uint64_t rowPitch = 0;    ///< In bytes.
  uint64_t slicePitch = 0;  ///< From one slice, layer or face of a cube to the next.
  /// The descriptor of the next smaller level of a mipmap, with the same settings; else 0.
  uint64_t nextLevel = 0;
  uint32_t width = 1;  ///< In texels. No extent is 0.
  uint32_t height = 1;
  uint32_t depth = 1;  ///< Slices, or layers; a cube has six for each layer.
  /// What `txq` and `suq` give: layers count as the next dimension, and those that it lacks are 0.
  std::array<uint32_t, 3> reportedSize{};

  uint8_t channels = 1;
  uint8_t channelBytes = 4;  ///< 1, 2 or 4. A Float of 2 is a half.
  ChannelKind kind = ChannelKind::Float;

  // Surfaces ignore the rest.
  std::array<AddressMode, 3> addressModes{};
  FilterMode filter = FilterMode::Point;
  FilterMode levelFilter = FilterMode::Point;
  bool isLinearMemory = false;  ///< tex1Dfetch reads nothing else.
  bool hasNormalisedCoordinates = false;
  bool readsNormalised = false;  ///< cudaReadModeNormalizedFloat
  bool isSrgb = false;
  std::array<float, 4> borderColour{};
  float levelBias = 0;
  float minLevel = 0;
  float maxLevel = 0;
};

}  // namespace warpstep::vgpu
