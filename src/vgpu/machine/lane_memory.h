#pragma once

// Memory as one lane sees it. The handlers of loads and stores have faster ways for whole warps.

#include <optional>
#include <span>

#include "vgpu/machine/block.h"
#include "vgpu/memory/address_space.h"

namespace warpstep::vgpu {

/// Where the bytes of an access are.
struct Place {
  std::byte* bytes = nullptr;
  /// From one word to the next: local memory has the other lanes' words in between.
  uint32_t wordStride = sizeof(uint32_t);
  bool isGlobal = false;
};

inline bool isInWindow(uint64_t address, uint64_t window) {
  return address - window < kWindowSize;
}

/// The shared, global or parameter memory that may hold `address`; null if there is none.
inline const Region* regionAt(Warp& warp, uint64_t address) {
  Block& block = warp.block();
  return isInWindow(address, kSharedWindow) ? &block.sharedRegion(address)
                                            : block.core().regionAt(address);
}

/// The byte of a lane's local memory, counted from the start of the warp's.
constexpr uint32_t localByte(uint32_t offset, unsigned lane) {
  return offset / 4 * sizeof(Row) + lane * 4 + offset % 4;
}

/// For an instruction's access. Throws LaneFault unless it is aligned and within reach.
Place placeOf(Warp& warp, unsigned lane, uint64_t address, uint32_t size, AccessKind kind);

[[noreturn]] void raiseAccessFault(Warp& warp, unsigned lane, uint64_t address, uint32_t size,
                                   AccessKind kind);

/// Of any size and alignment. False, with nothing done, unless all of it is within reach.
bool readBytes(Warp& warp, unsigned lane, uint64_t address, std::span<std::byte> into);
bool writeBytes(Warp& warp, unsigned lane, uint64_t address, std::span<const std::byte> bytes);

}  // namespace warpstep::vgpu
