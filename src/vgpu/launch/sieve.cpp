#include "vgpu/launch/sieve.h"

#include <bit>
#include <cstring>

#include "vgpu/machine/lane_memory.h"

namespace warpstep::vgpu {
namespace {

using Addresses = std::span<uint64_t, kWarpSize>;

template <typename Unit>
Unit unitAt(const std::byte* bytes) {
  Unit unit = 0;
  std::memcpy(&unit, bytes, sizeof unit);
  return unit;
}

bool areConsecutive(Addresses addresses, uint64_t size) {
  uint64_t differences = 0;
  for (size_t lane = 1; lane < kWarpSize; ++lane) {
    differences |= addresses[lane] - addresses[lane - 1] - size;
  }
  return differences == 0;
}

template <typename Unit>
bool loadLanes(const Region region, LaneMask lanes, Addresses addresses) {
  if (region.range.contains(addresses[0], kWarpSize * sizeof(Unit)) &&
      areConsecutive(addresses, sizeof(Unit))) {
    const std::byte* first = region.at(addresses[0]);
    region.noteAccess(first, kWarpSize * sizeof(Unit), AccessKind::Read);
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      addresses[lane] = unitAt<Unit>(first + lane * sizeof(Unit));
    }
    return true;
  }
  for (; lanes != 0; lanes &= lanes - 1) {
    uint64_t& address = addresses[std::countr_zero(lanes)];
    if (!region.range.contains(address, sizeof(Unit))) return false;
    region.noteAccess(region.at(address), sizeof(Unit), AccessKind::Read);
    address = unitAt<Unit>(region.at(address));
  }
  return true;
}

}  // namespace

LaneMask ProbedWarp::activeLanes() const {
  return warp_.active;
}

const Row& ProbedWarp::word(size_t index) const {
  return warp_.row(op_->step->reads[index]);
}

const Row& ProbedWarp::threadIndex(unsigned axis) const {
  return warp_.row(special::kThreadIndex + axis);
}

const Row& ProbedWarp::blockIndex(unsigned axis) const {
  return warp_.row(special::kBlockIndex + axis);
}

bool ProbedWarp::read(unsigned lane, uint64_t address, std::span<std::byte> into) const {
  return ThreadView(warp_, lane).read(address, into);
}

bool ProbedWarp::gather(LaneMask lanes, size_t size, Addresses addresses) const {
  const Region* region = regionAt(warp_, addresses[std::countr_zero(lanes)]);
  if (region == nullptr) return false;
  if (size == 1) return loadLanes<uint8_t>(*region, lanes, addresses);
  if (size == 2) return loadLanes<uint16_t>(*region, lanes, addresses);
  if (size == 4) return loadLanes<uint32_t>(*region, lanes, addresses);
  return size == 8 && loadLanes<uint64_t>(*region, lanes, addresses);
}

bool ProbedWarp::gatherWords(uint64_t base, std::span<const uint32_t, kWarpSize> offsets,
                             uint32_t last, uint32_t* words) const {
  const Region* region = regionAt(warp_, base);
  if (region == nullptr || !region->range.contains(base, uint64_t{last} + sizeof *words))
    return false;
  const std::byte* first = region->at(base);
  for (size_t lane = 0; lane < kWarpSize && region->isWatched; ++lane) {
    region->noteAccess(first + offsets[lane], sizeof *words, AccessKind::Read);
  }
#pragma GCC unroll 32
  for (size_t lane = 0; lane < kWarpSize; ++lane)
    words[lane] = unitAt<uint32_t>(first + offsets[lane]);
  return true;
}

}  // namespace warpstep::vgpu
