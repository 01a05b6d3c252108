#pragma once

// From the bits that a texture holds to the values that a kernel gets.

#include "vgpu/code/code.h"
#include "vgpu/memory/texture_descriptor.h"

namespace warpstep::vgpu {

bool givesFloats(const TextureDescriptor& texture);

/// The border is a texel in the texture's own format.
uint32_t borderBits(const TextureDescriptor& texture, unsigned channel);

/// Of a channel that is narrower than a word.
void widenChannel(const TextureDescriptor& texture, unsigned channel, Row& words);

}  // namespace warpstep::vgpu
