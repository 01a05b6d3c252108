#pragma once

// The form in which code runs. Every value is made of 32-bit words, and a Row holds one word for
// all the lanes of a warp:
// - a 64-bit value is two rows, which need not be neighbours, so packing it is only copying;
// - a predicate is all ones or all zeros;
// - above an 8-bit or 16-bit value the word may hold anything.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/coordinates.h"

namespace warpstep::vgpu {

/// Bit N stands for lane N.
using LaneMask = uint32_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

constexpr LaneMask laneBit(unsigned lane) {
  return LaneMask{1} << lane;
}

constexpr unsigned firstLane(LaneMask lanes) {
  return std::countr_zero(lanes);
}

/// For `for (const unsigned lane : EachLane{mask})`.
struct EachLane {
  LaneMask rest;

  EachLane begin() const { return *this; }
  static EachLane end() { return {0}; }
  unsigned operator*() const { return firstLane(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const EachLane&) const = default;
};

struct alignas(64) Row {
  uint32_t words[kWarpSize];

  constexpr uint32_t& operator[](size_t lane) { return words[lane]; }
  constexpr const uint32_t& operator[](size_t lane) const { return words[lane]; }
  constexpr void fill(uint32_t word) {
    for (uint32_t& each : words) each = word;
  }
};

/// `laneBit` as a table, which every vector unit can use.
inline constexpr Row kLaneBits = [] {
  Row row{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) row[lane] = laneBit(lane);
  return row;
}();

constexpr uint64_t joinWords(uint32_t low, uint32_t high) {
  return uint64_t{high} << 32 | low;
}

/// Unlike assignment, this uses the widest vectors that there are.
inline void copyRow(Row& to, const Row& from) {
#pragma GCC ivdep
  for (unsigned lane = 0; lane < kWarpSize; ++lane) to[lane] = from[lane];
}

/// Copies the lanes whose word in `lanes` is all ones.
inline void copyLanes(Row& to, const Row& from, const Row& lanes) {
#pragma GCC ivdep
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    to[lane] ^= (to[lane] ^ from[lane]) & lanes[lane];
  }
}

/// Where rows live. Ops write only to the frame.
enum class Bank : uint8_t { Frame, Constant, Launch, Block, Warp };

/// Names a row: its offset in bytes, with its bank in the low bits.
class Slot {
 public:
  static constexpr uint32_t kBankMask = 7;

  constexpr Slot() = default;
  constexpr Slot(Bank bank, uint32_t row)
      : bits_(row * sizeof(Row) + static_cast<uint32_t>(bank)) {}

  constexpr Bank bank() const { return static_cast<Bank>(bits_ & kBankMask); }
  constexpr uint32_t row() const { return bits_ / sizeof(Row); }
  constexpr uint32_t bits() const { return bits_; }
  constexpr bool isInFrame() const { return bank() == Bank::Frame; }
  constexpr Slot operator+(uint32_t rows) const { return {bank(), row() + rows}; }
  bool operator==(const Slot&) const = default;

 private:
  uint32_t bits_ = 0;
};

struct Op;
struct Step;

/// All that arithmetic needs of a warp.
class LaneState {
 public:
  /// No op has more results than this, calls apart.
  static constexpr size_t kMaxResults = 8;

  const Row& row(Slot slot) const {
    return *reinterpret_cast<const Row*>(banks_[slot.bits() & Slot::kBankMask] + slot.bits());
  }
  Row& frameRow(Slot slot) { return *reinterpret_cast<Row*>(banks_[0] + slot.bits()); }
  void setBank(Bank bank, const Row* rows) {
    const auto number = static_cast<uintptr_t>(bank);
    banks_[number] = reinterpret_cast<uintptr_t>(rows) - number;
  }

  LaneMask active = 0;
  /// No other lane is alive, so whole rows may be overwritten.
  bool isWhole = false;

 private:
  uintptr_t banks_[Slot::kBankMask + 1] = {};

 public:
  Row activeWords{};  ///< All ones in each active lane.
  /// Where results wait to be merged into their rows, unless the warp is whole.
  Row scratch[kMaxResults];
};

/// Executes `op` for the active lanes and returns the op that follows. The state is a Warp, except
/// for steps whose flow is Copy or Compute.
using Handler = const Op* (*)(LaneState & lanes, const Op* op);

/// What an interpreter needs of a Step, in one cache line.
struct alignas(64) Op {
  static constexpr size_t kMaxSlots = 10;
  /// The `writeCount` of a call, whose results come later and may be many.
  static constexpr uint8_t kCall = UINT8_MAX;

  Handler run = nullptr;
  const Step* step = nullptr;
  int32_t offset = 0;  ///< Added to an address; for a jump or branch, the distance in ops.
  uint16_t detail = 0;
  uint8_t writeCount = 0;
  bool startsInstruction = false;
  /// The step's writes, then its reads, as far as they fit.
  Slot slots[kMaxSlots];
};

}  // namespace warpstep::vgpu
