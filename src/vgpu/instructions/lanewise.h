#pragma once

// An instruction's meaning is an ordinary function of one lane's values, such as
// `float add(float, float)`. `compute<add>(builder, a, b)` adds the step that runs it on a warp.
// Meanings also run on the garbage of inactive lanes, so they must accept any input.

#include <type_traits>
#include <utility>

#include "vgpu/decode/graph_builder.h"
#include "vgpu/instructions/vector_units.h"

namespace warpstep::vgpu {

/// A 64-bit value for meanings that are cheaper on its halves.
struct Halves {
  uint32_t low;
  uint32_t high;
};

template <typename T>
inline constexpr unsigned kWordsIn = rowsFor(sizeof(T));

template <typename T>
T readLane(const Row* const* rows, unsigned lane) {
  if constexpr (std::is_same_v<T, Halves>) {
    return {(*rows[0])[lane], (*rows[1])[lane]};
  } else if constexpr (kWordsIn<T> == 2) {
    return std::bit_cast<T>(joinWords((*rows[0])[lane], (*rows[1])[lane]));
  } else {
    return std::bit_cast<T>((*rows[0])[lane]);
  }
}

template <typename T>
void writeLane(Row* const* rows, unsigned lane, T value) {
  if constexpr (std::is_same_v<T, Halves>) {
    (*rows[0])[lane] = value.low;
    (*rows[1])[lane] = value.high;
  } else if constexpr (kWordsIn<T> == 2) {
    (*rows[0])[lane] = std::bit_cast<uint64_t>(value);
    (*rows[1])[lane] = std::bit_cast<uint64_t>(value) >> 32;
  } else {
    (*rows[0])[lane] = std::bit_cast<uint32_t>(value);
  }
}

template <auto Meaning>
struct Lanewise;

template <typename Result, typename... Arguments, Result (*Meaning)(Arguments...)>
struct Lanewise<Meaning> {
  static constexpr unsigned kWrites = kWordsIn<Result>;
  static constexpr unsigned kReads = (kWordsIn<Arguments> + ...);
  static_assert(kWrites + kReads <= Op::kMaxSlots);

  static const Op* run(LaneState& lanes, const Op* op) {
    return runWith(lanes, op, std::index_sequence_for<Arguments...>());
  }

 private:
  /// Where each argument starts among the reads.
  static constexpr std::array<unsigned, sizeof...(Arguments)> kFirstRead = [] {
    std::array<unsigned, sizeof...(Arguments)> first{};
    unsigned argument = 0;
    unsigned next = 0;
    ((first[argument++] = std::exchange(next, next + kWordsIn<Arguments>)), ...);
    return first;
  }();

  template <size_t... Index>
  static const Op* runWith(LaneState& lanes, const Op* op, std::index_sequence<Index...> /*all*/) {
    const Row* reads[kReads];
    Row* writes[kWrites];
#pragma GCC unroll 10
    for (unsigned read = 0; read < kReads; ++read)
      reads[read] = &lanes.row(op->slots[kWrites + read]);
#pragma GCC unroll 10
    for (unsigned write = 0; write < kWrites; ++write) writes[write] = &resultRow(lanes, op, write);
#pragma GCC ivdep
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      writeLane(writes, lane, Meaning(readLane<Arguments>(reads + kFirstRead[Index], lane)...));
    }
    return commitResults(lanes, op, kWrites);
  }
};

/// Throws Unsupported unless the arguments have `reads` words in all.
Value addComputation(GraphBuilder& builder, Handler run, unsigned writes, unsigned reads,
                     std::initializer_list<Value> arguments);

template <auto Meaning, typename... Values>
Value compute(GraphBuilder& builder, const Values&... arguments) {
  using Body = Lanewise<Meaning>;
  return addComputation(builder, vectorised<Body::run>(builder.options().vectors), Body::kWrites,
                        Body::kReads, {arguments...});
}

/// For meanings that are rare or that no vector unit helps: they are compiled only once.
template <auto Meaning, typename... Values>
Value computeRare(GraphBuilder& builder, const Values&... arguments) {
  using Body = Lanewise<Meaning>;
  return addComputation(builder, Body::run, Body::kWrites, Body::kReads, {arguments...});
}

}  // namespace warpstep::vgpu
