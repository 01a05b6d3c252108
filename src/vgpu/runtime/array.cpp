#include "vgpu/runtime/array.h"

#include <algorithm>

#include "base/error.h"
#include "vgpu/runtime/arithmetic.h"
#include "vgpu/runtime/cuda_error.h"

namespace warpstep::vgpu::runtime {

uint32_t ChannelFormat::channels() const {
  if (kind > Kind::None) {
    throw Error("the virtual GPU does not implement channel format kind " +
                std::to_string(static_cast<uint32_t>(kind)));
  }
  const auto count = std::ranges::find(bits, 0) - bits.begin();
  const bool hasValidBits = bits[0] == 32 || bits[0] == 16 || (bits[0] == 8 && kind != Kind::Float);
  require(kind != Kind::None && hasValidBits && count != 3 &&
              std::ranges::count(bits, bits[0]) == count &&
              std::ranges::count(bits, 0) == 4 - count,
          CudaError::InvalidChannelDescriptor,
          "the format must have 1, 2 or 4 equal channels of 8, 16 or 32 bits");
  return count;
}

Extent Array::bytes() const {
  return {cappedProduct(extent.width, format.elementSize()), std::max<uint64_t>(extent.height, 1),
          std::max<uint64_t>(extent.depth, 1)};
}

}  // namespace warpstep::vgpu::runtime
