#pragma once

// Finds the memory of a load, store or atomic for a whole warp at once. These are inline so that
// each vector unit's handlers get their own copy.

#include "vgpu/machine/lane_memory.h"

namespace warpstep::vgpu {

/// The `detail` of a step that accesses memory.
struct AccessForm {
  uint8_t size = 4;
  /// The instruction names a space with a window, where addresses wrap at 32 bits.
  bool wraps = false;

  static AccessForm of(uint16_t detail) {
    return {static_cast<uint8_t>(detail), detail > UINT8_MAX};
  }
  uint16_t detail() const { return size | (wraps ? UINT8_MAX + 1 : 0); }
};

/// The addresses of an op's active lanes.
struct WarpAddresses {
  WarpAddresses(Warp& running, const Op* op, unsigned firstRead, AccessKind accessKind)
      : warp(running),
        low(running.row(op->slots[firstRead])),
        high(running.row(op->slots[firstRead + 1])),
        offset(op->offset),
        form(AccessForm::of(op->detail)),
        kind(accessKind) {}

  uint64_t of(unsigned lane) const {
    return form.wraps ? joinWords(low[lane] + offset, high[lane])
                      : joinWords(low[lane], high[lane]) + offset;
  }

  Warp& warp;
  const Row& low;
  const Row& high;
  int32_t offset;
  AccessForm form;
  AccessKind kind;
};

/// Every lane's place, as offsets from one base. Inactive lanes have places that can be read too.
struct WarpPlaces {
  Place base;
  Row offsets;
};

/// Journals each lane's access. Out of line, as only blocks that run ahead need it.
void noteAccesses(const WarpAddresses& addresses, const Region& region, const WarpPlaces& places);

/// Within `region`, or within local memory if that is null. False unless every lane is in there.
inline bool placeWarpIn(const WarpAddresses& addresses, const Region* region, WarpPlaces& places) {
  constexpr uint64_t kReach = uint64_t{1} << 30;
  Warp& warp = addresses.warp;
  const uint32_t size = addresses.form.size;
  const unsigned first = firstLane(warp.active);
  const uint64_t address = addresses.of(first);
  const bool isLocal = region == nullptr;
  const AddressRange range =
      isLocal ? AddressRange{kLocalWindow, warp.frame().localEnd} : region->range;
  if (!range.contains(address, size) || (address & (size - 1)) != 0) return false;

  const uint32_t before = std::min(address - range.begin, kReach);
  const uint32_t last = before + std::min(range.end() - address - size, kReach);
  const uint32_t firstLow = addresses.low[first];
  const uint32_t firstHigh = addresses.high[first];
  uint32_t wrong = 0;
#pragma GCC ivdep
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t distance = (addresses.low[lane] - firstLow) & warp.activeWords[lane];
    const uint32_t offset = before + distance;
    places.offsets[lane] = offset;
    wrong |= ((addresses.high[lane] ^ firstHigh) & warp.activeWords[lane]) |
             (distance & (size - 1)) | (offset > last ? 1 : 0);
  }
  if (wrong != 0) return false;

  if (isLocal) {
    places.base = {reinterpret_cast<std::byte*>(warp.localRows()), sizeof(Row)};
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      places.offsets[lane] = localByte(places.offsets[lane], lane);
    }
  } else {
    places.base = {.bytes = region->at(address - before), .isGlobal = region->isGlobal};
    if (region->journal != nullptr) noteAccesses(addresses, *region, places);
  }
  return true;
}

/// False where lanes reach into different objects, or one would fault: `placeLanes` handles those.
inline bool placeWarp(const WarpAddresses& addresses, WarpPlaces& places) {
  const uint64_t address = addresses.of(firstLane(addresses.warp.active));
  const bool isLocal = isInWindow(address, kLocalWindow);
  const Region* region = isLocal ? nullptr : regionAt(addresses.warp, address);
  if (!isLocal &&
      (region == nullptr || (addresses.kind != AccessKind::Read && !region->isWritable))) {
    return false;
  }
  return placeWarpIn(addresses, region, places);
}

using LanePlaces = std::array<Place, kWarpSize>;

/// The place of each active lane, however they lie. Throws LaneFault for the first that has none.
LanePlaces placeLanes(const WarpAddresses& addresses);

}  // namespace warpstep::vgpu
