#include "vgpu/instructions/warp_access.h"

namespace warpstep::vgpu {

void noteAccesses(const WarpAddresses& addresses, const Region& region, const WarpPlaces& places) {
  if (!region.isWatched && addresses.kind == AccessKind::Read) return;
  for (const unsigned lane : EachLane{addresses.warp.active}) {
    region.noteAccess(places.base.bytes + places.offsets[lane], addresses.form.size,
                      addresses.kind);
  }
}

LanePlaces placeLanes(const WarpAddresses& addresses) {
  LanePlaces places;
  WarpPlaces together;
  const bool areTogether = placeWarp(addresses, together);
  for (const unsigned lane : EachLane{addresses.warp.active}) {
    if (areTogether) {
      places[lane] = together.base;
      places[lane].bytes += together.offsets[lane];
    } else {
      places[lane] =
          placeOf(addresses.warp, lane, addresses.of(lane), addresses.form.size, addresses.kind);
    }
  }
  return places;
}

}  // namespace warpstep::vgpu
