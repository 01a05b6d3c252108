// Counting, finding and rearranging bits and bytes.

#include <algorithm>

#include "vgpu/instructions/bits.h"
#include "vgpu/instructions/lanewise.h"
#include "vgpu/instructions/opcodes.h"

namespace warpstep::vgpu {
namespace {

constexpr uint32_t kNotFound = UINT32_MAX;

uint64_t lowBits(uint32_t count) {
  return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1;
}

// Those that take a width get their value extended to 64 bits.

uint32_t countOnes(uint64_t value) {
  return std::popcount(value);
}

uint32_t countLeadingZeros(uint64_t value, uint32_t width) {
  return width - std::bit_width(value);
}

uint64_t reverseBits(uint64_t value, uint32_t width) {
  value = __builtin_bswap64(value);
  value = (value & 0x0f0f0f0f0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f0f0f0f0f);
  value = (value & 0x3333333333333333) << 2 | (value >> 2 & 0x3333333333333333);
  value = (value & 0x5555555555555555) << 1 | (value >> 1 & 0x5555555555555555);
  return value >> (-width % 64);
}

/// With a `width`, the result is the shift that would move the bit to the top.
uint32_t findHighestBit(uint64_t value, uint32_t isSigned, uint32_t width) {
  if (isSigned != 0 && static_cast<int64_t>(value) < 0) value = ~value;
  if (value == 0) return kNotFound;
  return width != 0 ? width - std::bit_width(value) : std::bit_width(value) - 1;
}

/// The 32-bit forms look at the lowest byte of a position or length; the 64-bit ones at all.
uint32_t fieldBound(uint32_t bound, uint32_t width) {
  return width == 32 ? bound & 0xff : std::min(bound, 0xffU);
}

uint64_t extractField(uint64_t value, uint32_t start, uint32_t length, uint32_t isSigned,
                      uint32_t width) {
  start = fieldBound(start, width);
  length = fieldBound(length, width);
  if (length == 0) return 0;
  const uint32_t present = start < width ? std::min(length, width - start) : 0;
  const bool isNegative =
      isSigned != 0 && (value >> (std::min(start + length - 1, width - 1) % 64) & 1) != 0;
  return (value >> (start % 64) & lowBits(present)) | (isNegative ? ~lowBits(present) : 0);
}

uint64_t insertField(uint64_t field, uint64_t value, uint32_t start, uint32_t length,
                     uint32_t width) {
  start = fieldBound(start, width);
  if (start >= 64) return value;
  const uint64_t mask = lowBits(fieldBound(length, width)) << start;
  return (value & ~mask) | (field << start & mask);
}

uint32_t findNthSet(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : kNotFound;
  const int32_t direction = offset > 0 ? 1 : -1;
  for (uint32_t position = base; position < 32; position += direction) {
    if ((mask >> position & 1) != 0) offset -= direction;
    if (offset == 0) return position;
  }
  return kNotFound;
}

uint32_t limitPosition(uint32_t position, uint32_t clamps) {
  return clamps != 0 ? std::min(position, 32U) : position % 32;
}

uint32_t makeMask(uint32_t start, uint32_t length, uint32_t clamps) {
  return lowBits(limitPosition(length, clamps)) << limitPosition(start, clamps);
}

uint32_t extendField(uint32_t value, uint32_t length, uint32_t isSigned, uint32_t clamps) {
  return extractField(value, 0, limitPosition(length, clamps), isSigned, 32);
}

uint32_t permuteBytes(uint32_t low, uint32_t high, uint32_t selectors) {
  uint32_t result = 0;
  for (unsigned byte = 0; byte < 4; ++byte) {
    const uint32_t selector = selectors >> (4 * byte);
    const uint32_t picked = ((selector & 4) != 0 ? high : low) >> (8 * (selector & 3)) & 0xff;
    result |= ((selector & 8) != 0 ? (picked >> 7) * 0xff : picked) << (8 * byte);
  }
  return result;
}

/// The selectors that `prmt`'s modes stand for, in the order of `decodePermute`.
uint32_t selectorsOfMode(uint32_t choice, uint32_t mode) {
  static constexpr uint16_t kSelectors[6][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
      {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
      {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  return kSelectors[mode % 6][choice % 4];
}

Slot widthOf(const Decoder& d, Type type) {
  return d.constant(8 * sizeOf(type));
}

Slot signednessOf(const Decoder& d, Type type) {
  return d.constant(predicate(isSigned(type)));
}

Value read64(const Decoder& d, size_t index, Type type) {
  return extendTo64(d, d.read(index, type), type);
}

void decodeCountOnes(Decoder& d) {
  d.write(compute<countOnes>(d, read64(d, 1, d.takeType())));
}

template <auto Meaning>
void decodeWithWidth(Decoder& d) {
  const Type type = d.takeType();
  d.write(computeRare<Meaning>(d, read64(d, 1, type), widthOf(d, type)));
}

void decodeFindBit(Decoder& d) {
  const Type type = d.takeType();
  d.write(computeRare<findHighestBit>(d, read64(d, 1, type), signednessOf(d, type),
                                      d.take("shiftamt") ? widthOf(d, type) : d.constant(0)));
}

void decodeExtractField(Decoder& d) {
  const Type type = d.takeType();
  d.write(computeRare<extractField>(d, read64(d, 1, type), d.read(2, Type::U32),
                                    d.read(3, Type::U32), signednessOf(d, type), widthOf(d, type)));
}

void decodeInsertField(Decoder& d) {
  const Type type = d.takeType();
  d.write(computeRare<insertField>(d, read64(d, 1, type), read64(d, 2, type), d.read(3, Type::U32),
                                   d.read(4, Type::U32), widthOf(d, type)));
}

void decodeFindNthSet(Decoder& d) {
  const Type type = d.takeType();
  d.write(computeRare<findNthSet>(d, d.read(1, type), d.read(2, type), d.read(3, type)));
}

void decodeMakeMask(Decoder& d) {
  const Type type = d.takeType();
  d.write(computeRare<makeMask>(d, d.read(1, type), d.read(2, type),
                                d.constant(d.takeRequired({"wrap", "clamp"}))));
}

void decodeExtendField(Decoder& d) {
  const Type type = d.takeType();
  d.write(computeRare<extendField>(d, d.read(1, type), d.read(2, type), signednessOf(d, type),
                                   d.constant(d.takeRequired({"wrap", "clamp"}))));
}

void decodePermute(Decoder& d) {
  const Type type = d.takeType();
  Value selectors = d.read(3, type);
  if (const auto mode = d.takeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    selectors = computeRare<selectorsOfMode>(d, selectors, d.constant(*mode));
  }
  d.write(compute<permuteBytes>(d, d.read(1, type), d.read(2, type), selectors));
}

constexpr Opcode kOpcodes[] = {
    {"popc", decodeCountOnes},
    {"clz", decodeWithWidth<countLeadingZeros>},
    {"brev", decodeWithWidth<reverseBits>},
    {"bfind", decodeFindBit},
    {"bfe", decodeExtractField},
    {"bfi", decodeInsertField},
    {"fns", decodeFindNthSet},
    {"bmsk", decodeMakeMask},
    {"szext", decodeExtendField},
    {"prmt", decodePermute},
};

}  // namespace

std::span<const Opcode> bitFieldOpcodes() {
  return kOpcodes;
}

}  // namespace warpstep::vgpu
