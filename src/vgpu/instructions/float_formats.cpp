#include "vgpu/instructions/float_formats.h"

#include <xmmintrin.h>

#include "vgpu/instructions/bits.h"
#include "vgpu/instructions/lanewise.h"

namespace warpstep::vgpu {
namespace {

using E4M3 = NarrowFloat<4, 3>;
using E5M2 = NarrowFloat<5, 2>;
using TensorFloat = NarrowFloat<8, 10>;

/// In a `detail`, above the Rounding.
constexpr uint16_t kFlushesTinyResults = 4;

const Op* runRounded(LaneState& lanes, const Op* op) {
  constexpr unsigned kModes[] = {_MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO, _MM_ROUND_DOWN,
                                 _MM_ROUND_UP};
  const unsigned saved = _mm_getcsr();
  _mm_setcsr((saved & ~_MM_ROUND_MASK) | kModes[op->detail % kFlushesTinyResults] |
             (op->detail >= kFlushesTinyResults ? _MM_FLUSH_ZERO_ON : 0));
  const Op* next = op->step->wrapped(lanes, op);
  _mm_setcsr(saved);
  return next;
}

uint32_t flushHalf(uint32_t bits) {
  return (bits & Half::kInfinity) == 0 ? bits & Half::kSign : bits;
}

/// TF32 keeps float's layout.
uint32_t narrowToTensorFloat(uint32_t bits, uint32_t mode) {
  return TensorFloat::narrow(bits, mode) << 13;
}

template <typename T>
T saturate(T value) {
  return value > 0 ? (value < 1 ? value : 1) : 0;
}

float rectify(float value) {
  return value <= 0 ? 0 : value;
}

}  // namespace

Rounding takeRounding(Decoder& d) {
  return static_cast<Rounding>(d.takeOneOf({"rn", "rz", "rm", "rp"}).value_or(0));
}

Value rounded(GraphBuilder& builder, Rounding rounding, const Value& result,
              bool flushesTinyResults) {
  if (rounding == Rounding::Nearest) return result;
  Step& step = builder.lastStep();
  step.wrapped = std::exchange(step.run, runRounded);
  step.detail = static_cast<uint16_t>(rounding) + (flushesTinyResults ? kFlushesTinyResults : 0);
  return result;
}

Type elementType(Type type) {
  return type == Type::F16x2 ? Type::F16 : type == Type::BF16x2 ? Type::BF16 : type;
}

unsigned elementCount(Type type) {
  return elementType(type) != type || type == Type::E4M3x2 || type == Type::E5M2x2 ? 2 : 1;
}

Value widenFloat(GraphBuilder& builder, const Value& value, Type type) {
  switch (elementType(type)) {
    case Type::F16:
      return compute<Half::widen>(builder, value);
    case Type::BF16:
      return compute<BFloat::widen>(builder, value);
    case Type::E4M3x2:
      return computeRare<E4M3::widen>(builder, value);
    case Type::E5M2x2:
      return computeRare<E5M2::widen>(builder, value);
    default:
      return value;
  }
}

Slot narrowFloat(GraphBuilder& builder, Slot value, Type type, Rounding rounding) {
  const Slot mode = builder.constant(static_cast<uint32_t>(rounding));
  switch (elementType(type)) {
    case Type::F16:
      return compute<Half::narrow>(builder, value, mode).low();
    case Type::BF16:
      return compute<BFloat::narrow>(builder, value, mode).low();
    case Type::TF32:
      return computeRare<narrowToTensorFloat>(builder, value, mode).low();
    case Type::E4M3x2:
      return computeRare<E4M3::narrow>(builder, value, mode).low();
    case Type::E5M2x2:
      return computeRare<E5M2::narrow>(builder, value, mode).low();
    default:
      return value;
  }
}

Value flushSubnormals(GraphBuilder& builder, const Value& value, Type type) {
  if (type == Type::F32) return compute<flushSubnormal>(builder, value);
  if (elementType(type) == Type::F16) return computeRare<flushHalf>(builder, value);
  if (elementType(type) != Type::BF16) return value;
  const Value flushed = flushSubnormals(builder, widenFloat(builder, value, type), Type::F32);
  return shiftWordRight(builder, flushed.low(), 16);
}

Value saturateFloat(GraphBuilder& builder, const Value& value) {
  return value.size == 1 ? compute<saturate<float>>(builder, value)
                         : computeRare<saturate<double>>(builder, value);
}

Value rectifyFloat(GraphBuilder& builder, const Value& value) {
  return computeRare<rectify>(builder, value);
}

Value readFloat(const Decoder& d, size_t operand, Type type, unsigned element, bool flushes) {
  Value value = d.read(operand, type);
  if (element > 0) value = shiftWordRight(d, value.low(), 4 * sizeOf(type));
  return widenFloat(d, flushes ? flushSubnormals(d, value, type) : value, type);
}

}  // namespace warpstep::vgpu
