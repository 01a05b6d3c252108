// `atom` and `red`. The lanes of a warp act in order.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "vgpu/instructions/float_formats.h"
#include "vgpu/instructions/memory.h"
#include "vgpu/instructions/opcodes.h"
#include "vgpu/instructions/vector_units.h"
#include "vgpu/instructions/warp_access.h"

namespace warpstep::vgpu {
namespace {

template <typename T>
struct Operands {
  T value;
  T replacement;  ///< For `cas`.
  bool isGlobal;
};

template <typename T>
using Update = T (*)(T old, Operands<T>);

// clang-format off
template <typename T> T add(T old, Operands<T> in) { return old + in.value; }
template <typename T> T bitAnd(T old, Operands<T> in) { return old & in.value; }
template <typename T> T bitOr(T old, Operands<T> in) { return old | in.value; }
template <typename T> T bitXor(T old, Operands<T> in) { return old ^ in.value; }
template <typename T> T exchange(T /*old*/, Operands<T> in) { return in.value; }
template <typename T> T swapIfEqual(T old, Operands<T> in) { return old == in.value ? in.replacement : old; }
template <typename T> T increment(T old, Operands<T> in) { return old >= in.value ? 0 : old + 1; }
template <typename T> T decrement(T old, Operands<T> in) { return old == 0 || old > in.value ? in.value : old - 1; }
template <typename T, typename Order> T minimum(T old, Operands<T> in) { return std::min<Order>(old, in.value); }
template <typename T, typename Order> T maximum(T old, Operands<T> in) { return std::max<Order>(old, in.value); }
// clang-format on

/// Only the adder of global memory flushes subnormals.
uint32_t addFloat(uint32_t old, Operands<uint32_t> in) {
  const auto flush = [&](uint32_t bits) { return in.isGlobal ? flushSubnormal(bits) : bits; };
  return flush(std::bit_cast<uint32_t>(
      canonical(std::bit_cast<float>(flush(old)) + std::bit_cast<float>(flush(in.value)))));
}

uint64_t addDouble(uint64_t old, Operands<uint64_t> in) {
  return std::bit_cast<uint64_t>(std::bit_cast<double>(old) + std::bit_cast<double>(in.value));
}

// The extremes pass over a NaN, and take -0 for less than 0.
// clang-format off
float sumOf(float a, float b) { return a + b; }
float lesserOf(float a, float b) { return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b; }
float greaterOf(float a, float b) { return -lesserOf(-a, -b); }
// clang-format on

/// Of one half, or of a pair.
template <typename T, typename Format, float (*Combine)(float, float)>
T combineHalves(T old, Operands<T> in) {
  uint32_t result = 0;
  for (unsigned shift = 0; shift < 8 * sizeof(T); shift += 16) {
    const float half = Combine(Format::widen(old >> shift), Format::widen(in.value >> shift));
    result |= Format::narrow(std::bit_cast<uint32_t>(half), 0) << shift;
  }
  return result;
}

template <typename T, Update<T> Meaning>
T update(T& target, Operands<T> operands) {
  if (!operands.isGlobal) return std::exchange(target, Meaning(target, operands));
  const std::atomic_ref shared(target);
  if constexpr (Meaning == add<T>) return shared.fetch_add(operands.value);
  T old = shared.load(std::memory_order_relaxed);
  while (!shared.compare_exchange_weak(old, Meaning(old, operands))) {
  }
  return old;
}

/// Throws LaneFault unless every lane's atomic may go ahead.
LanePlaces placeAtomics(const WarpAddresses& addresses) {
  Warp& warp = addresses.warp;
  const LanePlaces places = placeLanes(addresses);
  for (const unsigned lane : EachLane{warp.active}) {
    if (places[lane].wordStride == sizeof(uint32_t)) continue;
    throw LaneFault{lane,
                    {.kind = FaultKind::InvalidPointer,
                     .detail = "uses an atomic on its own local memory, which GPUs cannot do"}};
  }
  if (places[firstLane(warp.active)].isGlobal) warp.block().core().prepareToCommunicate();
  return places;
}

/// Writes the old value. Reads an address, the value and the replacement.
template <typename T, Update<T> Meaning>
[[gnu::noinline]] const Op* runAtomic(LaneState& lanes, const Op* op) {
  constexpr unsigned kWords = rowsFor(sizeof(T));
  Warp& warp = Warp::of(lanes);
  const WarpAddresses addresses(warp, op, kWords, AccessKind::Atomic);
  const LanePlaces places = placeAtomics(addresses);
  const auto operand = [&](unsigned index, unsigned lane) -> T {
    const Slot* slots = op->slots + kWords + 2 + index * kWords;
    return joinWords(warp.row(slots[0])[lane], warp.row(slots[kWords - 1])[lane]);
  };
  uint64_t outcome = 0;
  bool hasChanged = false;
  for (const unsigned lane : EachLane{warp.active}) {
    const Place& place = places[lane];
    const Operands<T> operands{operand(0, lane), operand(1, lane), place.isGlobal};
    const T old = update<T, Meaning>(*reinterpret_cast<T*>(place.bytes), operands);
    hasChanged |= Meaning(old, operands) != old;
    outcome = outcome * 31 + (addresses.low[lane] ^ old);
    for (unsigned word = 0; word < kWords; ++word) {
      warp.frameRow(op->slots[word])[lane] = uint64_t{old} >> (32 * word);
    }
  }
  if (!hasChanged) warp.notePoll(op, outcome);
  return op + 1;
}

/// As `runAtomic`, for the two operations on 128 bits. `Compares` is false for an exchange.
template <bool Compares>
[[gnu::target("cx16")]] const Op* swapWide(LaneState& lanes, const Op* op) {
  using Wide = __uint128_t;
  constexpr unsigned kWords = rowsFor(sizeof(Wide));
  Warp& warp = Warp::of(lanes);
  const LanePlaces places = placeAtomics(WarpAddresses(warp, op, kWords, AccessKind::Atomic));
  bool hasChanged = false;
  for (const unsigned lane : EachLane{warp.active}) {
    std::array<uint32_t, 2 * kWords> words{};
    for (size_t at = 0; at < words.size(); ++at)
      words[at] = warp.row(op->step->reads[2 + at])[lane];
    auto [expected, replacement] = std::bit_cast<std::array<Wide, 2>>(words);
    auto* target = reinterpret_cast<Wide*>(places[lane].bytes);
    Wide old = __sync_val_compare_and_swap(target, expected, replacement);
    while (!Compares && old != expected) {
      expected = old;
      old = __sync_val_compare_and_swap(target, expected, replacement);
    }
    hasChanged |= old == expected && old != replacement;
    for (unsigned word = 0; word < kWords; ++word) {
      warp.frameRow(op->slots[word])[lane] = old >> (32 * word);
    }
  }
  if (!hasChanged) warp.noteIdle();
  return op + 1;
}

/// An addition of words whose result is not used.
const Op* addUnseen(LaneState& lanes, const Op* op) {
  Warp& warp = Warp::of(lanes);
  const WarpAddresses addresses(warp, op, 1, AccessKind::Atomic);
  const Row& values = warp.row(op->slots[3]);
  const uint64_t first = addresses.of(firstLane(warp.active));
  Core& core = warp.block().core();
  const bool isShared = isInWindow(first, kSharedWindow);
  const Region* region = isShared ? regionAt(warp, first) : core.deferSumsAt(first);
  WarpPlaces places;
  if (region == nullptr || !placeWarpIn(addresses, region, places)) {
    return runAtomic<uint32_t, add<uint32_t>>(lanes, op);
  }
  for (const unsigned lane : EachLane{warp.active}) {
    auto* counter = reinterpret_cast<uint32_t*>(places.base.bytes + places.offsets[lane]);
    if (isShared) {
      *counter += values[lane];
    } else {
      core.sums().add(counter, values[lane]);
    }
  }
  return op + 1;
}

template <typename T>
Handler integerHandler(Decoder& d, bool isSignedType) {
  using Signed = std::make_signed_t<T>;
  if (d.take("min")) {
    return isSignedType ? runAtomic<T, minimum<T, Signed>> : runAtomic<T, minimum<T, T>>;
  }
  if (d.take("max")) {
    return isSignedType ? runAtomic<T, maximum<T, Signed>> : runAtomic<T, maximum<T, T>>;
  }
  constexpr Handler kHandlers[] = {runAtomic<T, add<T>>,      runAtomic<T, bitAnd<T>>,
                                   runAtomic<T, bitOr<T>>,    runAtomic<T, bitXor<T>>,
                                   runAtomic<T, exchange<T>>, runAtomic<T, increment<T>>,
                                   runAtomic<T, decrement<T>>};
  return kHandlers[d.takeRequired({"add", "and", "or", "xor", "exch", "inc", "dec"})];
}

Handler swapHandler(unsigned size) {
  if (size == 16) return swapWide<true>;
  if (size == 2) return runAtomic<uint16_t, swapIfEqual<uint16_t>>;
  return size == 4 ? runAtomic<uint32_t, swapIfEqual<uint32_t>>
                   : runAtomic<uint64_t, swapIfEqual<uint64_t>>;
}

template <typename T, typename Format>
Handler halvesHandler(Decoder& d) {
  constexpr Handler kHandlers[] = {runAtomic<T, combineHalves<T, Format, sumOf>>,
                                   runAtomic<T, combineHalves<T, Format, lesserOf>>,
                                   runAtomic<T, combineHalves<T, Format, greaterOf>>};
  d.take("noftz");
  return kHandlers[d.takeRequired({"add", "min", "max"})];
}

Handler floatHandler(Decoder& d, Type type) {
  switch (type) {
    case Type::F16:
      return halvesHandler<uint16_t, Half>(d);
    case Type::F16x2:
      return halvesHandler<uint32_t, Half>(d);
    case Type::BF16:
      return halvesHandler<uint16_t, BFloat>(d);
    case Type::BF16x2:
      return halvesHandler<uint32_t, BFloat>(d);
    default:
      require(d.take("add") && (type == Type::F32 || type == Type::F64));
      return type == Type::F32 ? runAtomic<uint32_t, addFloat> : runAtomic<uint64_t, addDouble>;
  }
}

void decodeAtomic(Decoder& d) {
  const size_t first = d.name() == "atom" ? 1 : 0;
  const Address address = readAddress(d, first, d.takeSpace());
  d.take("relaxed");
  const bool ordersOthers = takeMemoryOrder(d);
  const unsigned length = d.takeVectorLength();
  const Type type = d.takeType();
  const unsigned size = sizeOf(type);
  const bool swaps = d.take("cas");
  require(size == 4 || size == 8 || (size == 2 && (swaps || isFloat(type))) ||
          (size == 16 && (swaps || d.take("exch"))));
  const Handler run = swaps           ? swapHandler(size)
                      : size == 16    ? swapWide<false>
                      : isFloat(type) ? floatHandler(d, type)
                      : size == 4     ? integerHandler<uint32_t>(d, isSigned(type))
                                      : integerHandler<uint64_t>(d, isSigned(type));
  const std::span<const ptx::Operand> values = d.elements(first + 1);
  require(values.size() == length);
  std::vector<Slot> olds;
  for (unsigned index = 0; index < length; ++index) {
    const Value value = d.read(values[index], type);
    Step step = accessStep(Flow::Atomic, run, address + static_cast<int32_t>(index * size), size);
    if (run == runAtomic<uint32_t, add<uint32_t>> && !ordersOthers) {
      step.ifUnused = vectorised<addUnseen>(d.builder().options().vectors);
    }
    for (const Slot word : wordsOf({value, swaps ? d.read(first + 2, type) : value})) {
      step.reads.push_back(word);
    }
    for (const Slot word : d.builder().addWithResults(std::move(step), value.size))
      olds.push_back(word);
  }
  if (first == 1) d.writeAll(olds);
}

constexpr Opcode kOpcodes[] = {{"atom", decodeAtomic}, {"red", decodeAtomic}};

}  // namespace

std::span<const Opcode> atomicOpcodes() {
  return kOpcodes;
}

}  // namespace warpstep::vgpu
