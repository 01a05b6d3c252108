// Tensor-core instructions: wmma, mma, and the moves of 8 × 8 matrices.

#include <algorithm>
#include <cmath>

#include "vgpu/instructions/bits.h"
#include "vgpu/instructions/collective.h"
#include "vgpu/instructions/float_formats.h"
#include "vgpu/instructions/lanewise.h"
#include "vgpu/instructions/memory.h"
#include "vgpu/instructions/opcodes.h"
#include "vgpu/machine/special_registers.h"

namespace warpstep::vgpu {
namespace {

/// In the order of `takeElement`.
enum class Element : uint8_t { F16, BF16, TF32, F32, F64, E4M3, E5M2, S32, S8, U8, S4, U4, B1 };

Element takeElement(Decoder& d) {
  return static_cast<Element>(d.takeRequired(
      {"f16", "bf16", "tf32", "f32", "f64", "e4m3", "e5m2", "s32", "s8", "u8", "s4", "u4", "b1"}));
}

unsigned bitsOf(Element element) {
  constexpr unsigned kBits[] = {16, 16, 32, 32, 64, 8, 8, 32, 8, 8, 4, 4, 1};
  return kBits[static_cast<size_t>(element)];
}

enum class Role : uint8_t { A, B, Accumulator };

struct Shape {
  uint8_t m, n;
  uint16_t k;
};

/// How a matrix is spread over a warp. It is cut into tiles of 8 lines. Four lanes share a line,
/// each with `run` neighbouring elements. A line is a row, but a column of B and of the sums of
/// m8n32k16, which a card computes as the transpose of m32n8k16.
struct Fragment {
  Fragment(Role role, Shape shape, Element type)
      : element(type),
        bits(bitsOf(type)),
        isByColumn(role == Role::B || (role == Role::Accumulator && shape.n == 32)),
        lines(isByColumn ? shape.n : shape.m),
        length(role == Role::Accumulator ? shape.m * shape.n / lines : shape.k),
        run(role == Role::Accumulator ? 2 : std::max(32 / bits, 1U)),
        tilesAcross(lines == 32 || (lines == 16 && role != Role::B) ? 2 : 1) {}

  unsigned elementsInLane() const { return lines * length / kWarpSize; }
  unsigned words() const { return elementsInLane() * bits / 32; }

  /// The line and position of lane 0's element. wmma has more elements than it needs; they repeat.
  std::pair<unsigned, unsigned> start(unsigned index) const {
    const unsigned tile = index % elementsInLane() / run;
    const unsigned tilesInBand = tilesAcross * length / (4 * run);
    return {8 * (tile / tilesInBand * tilesAcross + tile % tilesAcross),
            4 * run * (tile % tilesInBand / tilesAcross) + index % run};
  }

  Element element;
  unsigned bits;
  bool isByColumn;
  unsigned lines;
  unsigned length;
  unsigned run;
  unsigned tilesAcross;  ///< Tiles go across a band of this many, then along it, then to the next.
};

Shape takeShape(Decoder& d) {
  constexpr Shape kShapes[] = {{16, 16, 16}, {32, 8, 16}, {8, 32, 16}, {16, 16, 8},  {8, 8, 4},
                               {8, 8, 16},   {8, 8, 32},  {8, 8, 128}, {16, 8, 4},   {16, 8, 8},
                               {16, 8, 16},  {16, 8, 32}, {16, 8, 64}, {16, 8, 128}, {16, 8, 256}};
  return kShapes[d.takeRequired({"m16n16k16", "m32n8k16", "m8n32k16", "m16n16k8", "m8n8k4",
                                 "m8n8k16", "m8n8k32", "m8n8k128", "m16n8k4", "m16n8k8", "m16n8k16",
                                 "m16n8k32", "m16n8k64", "m16n8k128", "m16n8k256"})];
}

Fragment checkedFragment(Role role, Shape shape, Element element) {
  const Fragment fragment(role, shape, element);
  require(fragment.length % (4 * fragment.run) == 0 && fragment.words() > 0);
  return fragment;
}

using LaneValues = std::array<double, kWarpSize>;

/// Element `index` of every lane.
void readElements(const Fragment& fragment, const Row* const* rows, unsigned index,
                  LaneValues& values) {
  const unsigned firstBit = index * fragment.bits;
  const unsigned spareBits = 32 - fragment.bits;
  const auto convert = [&](auto meaning) {
    const Row& words = *rows[firstBit / 32];
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      values[lane] = meaning(words[lane] >> (firstBit % 32));
    }
  };
  switch (fragment.element) {
    case Element::F16:
      return convert([](uint32_t word) { return Half::widen(word); });
    case Element::BF16:
      return convert([](uint32_t word) { return BFloat::widen(word); });
    case Element::TF32:
      return convert([](uint32_t word) { return std::bit_cast<float>(word & 0xffffe000); });
    case Element::F32:
      return convert([](uint32_t word) { return std::bit_cast<float>(word); });
    case Element::F64:
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        values[lane] = readLane<double>(rows + 2 * index, lane);
      }
      return;
    case Element::E4M3:
      return convert([](uint32_t word) { return NarrowFloat<4, 3>::widen(word); });
    case Element::E5M2:
      return convert([](uint32_t word) { return NarrowFloat<5, 2>::widen(word); });
    case Element::S32:
    case Element::S8:
    case Element::S4:
      return convert(
          [=](uint32_t word) { return static_cast<int32_t>(word << spareBits) >> spareBits; });
    default:
      return convert(
          [=](uint32_t word) { return static_cast<int32_t>(word << spareBits >> spareBits); });
  }
}

/// Calls `visit(lane, offset)` for element `index` of every lane, in a matrix that has its rows
/// one after another.
template <typename Visitor>
void forEachLane(const Fragment& fragment, unsigned index, Visitor visit) {
  const auto [line, position] = fragment.start(index);
  const size_t lineStep = fragment.isByColumn ? 1 : fragment.length;
  const size_t step = fragment.isByColumn ? fragment.lines : 1;
  for (unsigned group = 0; group < 8; ++group) {
    for (unsigned member = 0; member < 4; ++member) {
      visit(4 * group + member,
            (line + group) * lineStep + (position + member * fragment.run) * step);
    }
  }
}

enum class Variant : uint8_t { Plain, Saturating, CountDifferences };

void writeElements(const Exchange& exchange, Element element, unsigned index,
                   const LaneValues& sums) {
  Row* results = exchange.results;
  const auto convert = [&](Row& words, auto meaning) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      words[lane] = meaning(sums[lane], words[lane]);
  };
  if (element == Element::F64) {
    for (const unsigned word : {0, 1}) {
      convert(results[2 * index + word],
              [=](double sum, uint32_t) { return std::bit_cast<uint64_t>(sum) >> (32 * word); });
    }
  } else if (element == Element::F16) {
    convert(results[index / 2], [=](double sum, uint32_t before) {
      const uint32_t half = Half::narrow(std::bit_cast<uint32_t>(roundToOdd(sum, 0)), 0);
      return index % 2 == 0 ? half : before | half << 16;
    });
  } else if (element == Element::F32) {
    convert(results[index], [](double sum, uint32_t) {
      return std::bit_cast<uint32_t>(canonical(static_cast<float>(sum)));
    });
  } else {
    const bool saturates = static_cast<Variant>(exchange.detail) == Variant::Saturating;
    convert(results[index], [=](double sum, uint32_t) {
      return static_cast<int64_t>(saturates ? std::clamp<double>(sum, INT32_MIN, INT32_MAX) : sum);
    });
  }
}

constexpr size_t kMaxElements = 16 * 256;
using Matrices = std::array<std::array<double, kMaxElements>, 3>;

/// `step(a, b, sum)` gives the next sum.
template <typename Meaning>
void accumulate(Matrices& matrices, Shape shape, Meaning step) {
  constexpr size_t kColumnsAtOnce = 8;
  auto& [a, b, c] = matrices;
  for (size_t k = 0; k < shape.k; ++k) {
    for (size_t first = 0; first < shape.n; first += kColumnsAtOnce) {
      const double* factors = &b[k * shape.n + first];
      for (size_t row = 0; row < shape.m; ++row) {
        const double factor = a[row * shape.k + k];
        double* sums = &c[row * shape.n + first];
#pragma GCC ivdep
#pragma GCC unroll 1
        for (size_t column = 0; column < kColumnsAtOnce; ++column) {
          sums[column] = step(factor, factors[column], sums[column]);
        }
      }
    }
  }
}

/// Reads the Shape, the Elements of A, B, C and D, then the words of A, B and C. Sums are rounded
/// once, where tensor cores truncate as they go, so the last bits may differ from theirs.
void multiplyMatrices(const Exchange& exchange) {
  const auto shape = std::bit_cast<Shape>((*exchange.reads[1])[firstLane(exchange.lanes)]);
  const auto types =
      std::bit_cast<std::array<Element, 4>>((*exchange.reads[2])[firstLane(exchange.lanes)]);
  alignas(Row) Matrices matrices;
  LaneValues values;
  const Row* const* rows = &exchange.reads[3];
  for (size_t role = 0; role < matrices.size(); ++role) {
    const Fragment fragment(static_cast<Role>(role), shape, types[role]);
    for (unsigned index = 0; index < fragment.elementsInLane(); ++index) {
      readElements(fragment, rows, index, values);
      forEachLane(fragment, index,
                  [&](unsigned lane, size_t at) { matrices[role][at] = values[lane]; });
    }
    rows += fragment.words();
  }
  if (types[0] == Element::F64) {
    accumulate(matrices, shape, [](double a, double b, double sum) { return std::fma(a, b, sum); });
  } else if (static_cast<Variant>(exchange.detail) == Variant::CountDifferences) {
    accumulate(matrices, shape,
               [](double a, double b, double sum) { return sum + std::abs(a - b); });
  } else {
    accumulate(matrices, shape, [](double a, double b, double sum) { return sum + a * b; });
  }
  const Fragment result(Role::Accumulator, shape, types[3]);
  for (unsigned index = 0; index < result.elementsInLane(); ++index) {
    forEachLane(result, index, [&](unsigned lane, size_t at) { values[lane] = matrices[2][at]; });
    writeElements(exchange, types[3], index, values);
  }
}

std::vector<Slot> fragmentWords(const Decoder& d, size_t operand, const Fragment& fragment) {
  std::vector<Slot> words = d.readAll(operand, fragment.bits == 64 ? Type::F64 : Type::B32);
  require(words.size() >= fragment.words());
  words.resize(fragment.words());
  return words;
}

void decodeMultiply(Decoder& d) {
  require(d.take("sync"));
  d.take("aligned");
  const Shape shape = takeShape(d);
  // wmma's layouts concern only its loads.
  const unsigned layoutOfA = d.takeRequired({"row", "col"});
  const unsigned layoutOfB = d.takeRequired({"row", "col"});
  require(d.name() == "wmma" || (layoutOfA == 0 && layoutOfB == 1));
  Variant variant = d.take("satfinite") ? Variant::Saturating : Variant::Plain;
  if (d.take("popc") && d.takeRequired({"and", "xor"}) == 1) variant = Variant::CountDifferences;
  d.take("rn");
  // Where only two types are named, A and B are of halves.
  const Element result = takeElement(d);
  std::array<Element, 4> types = {Element::F16, Element::F16, takeElement(d), result};
  if (d.hasModifiersLeft()) types = {types[2], takeElement(d), takeElement(d), result};

  std::vector<Slot> reads = {d.constant(kAllLanes), d.constant(std::bit_cast<uint32_t>(shape)),
                             d.constant(std::bit_cast<uint32_t>(types))};
  for (size_t role = 0; role < 3; ++role) {
    const Fragment fragment = checkedFragment(static_cast<Role>(role), shape, types[role]);
    for (const Slot word : fragmentWords(d, role + 1, fragment)) reads.push_back(word);
  }
  require(result == Element::F16 || result == Element::F32 || result == Element::F64 ||
          result == Element::S32);
  d.writeAll(addCollective(d, inlined<multiplyMatrices>(d), std::move(reads),
                           Fragment(Role::Accumulator, shape, result).words(),
                           static_cast<uint16_t>(variant)));
}

uint64_t elementOffset(uint32_t lane, uint32_t stride, uint32_t firstLine, uint32_t firstPosition,
                       uint32_t run, uint32_t bits, uint32_t isTransposed) {
  const uint64_t line = firstLine + lane / 4;
  const uint64_t position = firstPosition + lane % 4 * run;
  return (isTransposed != 0 ? position * stride + line : line * stride + position) * bits / 8;
}

/// `wmma.load` and `wmma.store`, as ordinary accesses to each word, or to each element where
/// neighbours in a register are not neighbours in memory.
void decodeTransfer(Decoder& d, bool isLoad) {
  require(d.take("sync"));
  d.take("aligned");
  const auto role = static_cast<Role>(std::min(d.takeRequired({"a", "b", "c", "d"}), 2U));
  const bool isStoredByColumn = d.takeRequired({"row", "col"}) == 1;
  const Shape shape = takeShape(d);
  const Address matrix = readAddress(d, isLoad ? 1 : 0, d.takeSpace());
  const Fragment fragment = checkedFragment(role, shape, takeElement(d));
  const bool isTransposed = isStoredByColumn != fragment.isByColumn;
  const Value stride = d.operandCount() > 2
                           ? d.read(2, Type::U32)
                           : d.constant(isTransposed ? fragment.lines : fragment.length);
  require(!isTransposed || fragment.bits >= 8);
  const unsigned bytes = std::max(fragment.bits, isTransposed ? 8U : 32U) / 8;
  const auto addressOf = [&](unsigned piece) {
    const auto [line, position] = fragment.start(piece * 8 * bytes / fragment.bits);
    const Value offset = compute<elementOffset>(
        d, special::kLane, stride, d.constant(line), d.constant(position), d.constant(fragment.run),
        d.constant(fragment.bits), d.constant(predicate(isTransposed)));
    return Address{addValues(d, matrix.base, offset), matrix.offset, matrix.wraps};
  };

  const unsigned pieces = fragment.words() * 4 / bytes;
  if (!isLoad) {
    const std::vector<Slot> words = fragmentWords(d, 1, fragment);
    for (unsigned piece = 0; piece < pieces; ++piece) {
      emitStore(d, addressOf(piece), wordsOf({unpackElement(d, words, piece, bytes)}), bytes);
    }
    return;
  }
  std::vector<Value> loaded;
  loaded.reserve(pieces);
  for (unsigned piece = 0; piece < pieces; ++piece)
    loaded.emplace_back(emitLoad(d, addressOf(piece), bytes));
  std::vector<Slot> words = packElements(d, loaded, bytes);
  while (words.size() < d.elements(0).size())
    words.push_back(words[words.size() - fragment.words()]);
  d.writeAll(words);
}

void decodeWarpMatrix(Decoder& d) {
  const unsigned operation = d.takeRequired({"load", "store", "mma"});
  if (operation == 2) {
    decodeMultiply(d);
  } else {
    decodeTransfer(d, operation == 0);
  }
}

/// Gives each lane the address of its word of matrix `detail`, whose rows eight lanes name.
void shareRowAddresses(const Exchange& exchange) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const unsigned source = 8 * exchange.detail + lane / 4;
    exchange.results[0][lane] = (*exchange.reads[1])[source] + 4 * (lane % 4);
    exchange.results[1][lane] = (*exchange.reads[2])[source];
  }
}

void transposeHalves(const Exchange& exchange) {
  const auto at = [&](unsigned row, unsigned column) {
    return (*exchange.reads[1])[4 * row + column / 2] >> (16 * (column % 2)) & 0xffff;
  };
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    exchange.results[0][lane] = at(2 * (lane % 4), lane / 4) | at(2 * (lane % 4) + 1, lane / 4)
                                                                   << 16;
  }
}

/// `ldmatrix`, `stmatrix` and `movmatrix`.
void decodeMatrixMove(Decoder& d) {
  require(d.take("sync") && d.take("aligned") && d.take("m8n8") && d.take("b16"));
  const bool transposes = d.take("trans");
  const Slot all = d.constant(kAllLanes);
  const auto arranged = [&](Slot word) {
    return transposes ? addCollective(d, transposeHalves, {all, word}, 1)[0] : word;
  };
  if (d.name() == "movmatrix") {
    d.write(arranged(d.read(1, Type::B32).low()));
    return;
  }
  const bool isLoad = d.name() == "ldmatrix";
  const unsigned count = 1U << d.takeRequired({"x1", "x2", "x4"});
  const Address rows = readAddress(d, isLoad ? 1 : 0, d.takeSpace());
  std::vector<Slot> words = isLoad ? std::vector<Slot>(count) : d.readAll(1, Type::B32);
  require(words.size() == count);
  for (unsigned matrix = 0; matrix < count; ++matrix) {
    const Address own{
        Value(addCollective(d, shareRowAddresses, wordsOf({all, rows.base}), 2, matrix)),
        rows.offset, rows.wraps};
    if (isLoad) {
      words[matrix] = arranged(emitLoad(d, own, 4)[0]);
    } else {
      emitStore(d, own, wordsOf({arranged(words[matrix])}), 4);
    }
  }
  if (isLoad) d.writeAll(words);
}

constexpr Opcode kOpcodes[] = {
    {"wmma", decodeWarpMatrix},     {"mma", decodeMultiply},         {"ldmatrix", decodeMatrixMove},
    {"stmatrix", decodeMatrixMove}, {"movmatrix", decodeMatrixMove},
};

}  // namespace

std::span<const Opcode> matrixOpcodes() {
  return kOpcodes;
}

}  // namespace warpstep::vgpu
