// The video instructions, which CUDA's SIMD intrinsics use: on words, pairs of halves, and bytes.
// Operands that select parts, such as `%r1.b0`, are not supported.

#include <algorithm>

#include "base/text.h"
#include "vgpu/instructions/lanewise.h"
#include "vgpu/instructions/opcodes.h"

namespace warpstep::vgpu {
namespace {

enum class Operation : uint8_t {
  Add,
  Subtract,
  Average,
  Distance,
  Minimum,
  Maximum,
  ShiftLeft,
  ShiftRight,
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
};

/// What is done with the third operand.
enum class Merge : uint8_t { None, Add, Minimum, Maximum };

struct VideoForm {
  Operation operation;
  Merge merge;
  uint8_t bits;
  bool isResultSigned : 1;
  bool isFirstSigned : 1;
  bool isSecondSigned : 1;
  bool saturates : 1;
  bool wraps : 1;
  uint8_t unused : 3;
};

int64_t partOf(uint32_t word, unsigned firstBit, unsigned bits, bool isSigned) {
  const uint32_t top = word << (32 - bits - firstBit);
  return isSigned ? int64_t{static_cast<int32_t>(top)} >> (32 - bits) : top >> (32 - bits);
}

int64_t operate(VideoForm form, int64_t a, int64_t b) {
  const auto shift = static_cast<unsigned>(form.wraps ? b & 31 : std::clamp<int64_t>(b, 0, 32));
  // In the order of Operation.
  const int64_t results[] = {a + b,
                             a - b,
                             (a + b + (a + b >= 0 ? 1 : 0)) >> 1,
                             std::abs(a - b),
                             std::min(a, b),
                             std::max(a, b),
                             a << shift,
                             a >> shift,
                             a == b,
                             a != b,
                             a<b, a <= b, a>
                                 b,
                             a >= b};
  return results[static_cast<size_t>(form.operation)];
}

/// Unlike the manual, GPUs compare a sum or difference of words after it has wrapped.
bool isBelow(VideoForm form, int64_t value, int64_t third) {
  if (form.operation <= Operation::Subtract) value = static_cast<int32_t>(value);
  return form.isResultSigned ? value < third
                             : static_cast<uint64_t>(value) < static_cast<uint64_t>(third);
}

uint32_t video(uint32_t a, uint32_t b, uint32_t c, uint32_t formBits) {
  const auto form = std::bit_cast<VideoForm>(formBits);
  const int64_t highest = (int64_t{1} << (form.bits - (form.isResultSigned ? 1 : 0))) - 1;
  int64_t result = form.merge == Merge::None ? 0 : partOf(c, 0, 32, form.isResultSigned);
  for (unsigned first = 0; first < 32; first += form.bits) {
    int64_t value = operate(form, partOf(a, first, form.bits, form.isFirstSigned),
                            partOf(b, first, form.bits, form.isSecondSigned));
    if (form.saturates) value = std::clamp(value, form.isResultSigned ? ~highest : 0, highest);
    if (form.merge == Merge::None) result |= partOf(value, 0, form.bits, false) << first;
    if (form.merge == Merge::Add) result += value;
    if (form.merge == Merge::Minimum) result = isBelow(form, value, result) ? value : result;
    if (form.merge == Merge::Maximum) result = isBelow(form, value, result) ? result : value;
  }
  return result;
}

template <Operation Kind>
void decodeVideo(Decoder& d) {
  VideoForm form{};
  form.operation = Kind;
  form.bits = d.name().ends_with('4') ? 8 : d.name().ends_with('2') ? 16 : 32;
  if (Kind == Operation::Equal) {
    form.operation = static_cast<Operation>(static_cast<unsigned>(Kind) +
                                            d.takeRequired({"eq", "ne", "lt", "le", "gt", "ge"}));
  } else {
    form.isResultSigned = isSigned(d.takeType());
  }
  form.isFirstSigned = isSigned(d.takeType());
  form.isSecondSigned = isSigned(d.takeType());
  form.saturates = d.take("sat");
  // Unlike the manual, GPUs let an unsigned sum of words wrap.
  if (Kind == Operation::Add && form.bits == 32 && !form.isResultSigned && !form.isFirstSigned &&
      !form.isSecondSigned) {
    form.saturates = false;
  }
  form.wraps = d.takeOneOf({"clamp", "wrap"}) == 1U;
  if (const auto merge = d.takeOneOf({"add", "min", "max"}))
    form.merge = static_cast<Merge>(*merge + 1);
  for (size_t index = 0; index < d.operandCount(); ++index) {
    require(d.operand(index).kind != ptx::Operand::Kind::Register ||
            !contains(d.operand(index).name, "."));
  }
  d.write(computeRare<video>(d, d.read(1, Type::B32), d.read(2, Type::B32),
                             d.operandCount() > 3 ? d.read(3, Type::B32) : d.constant(0),
                             d.constant(std::bit_cast<uint32_t>(form))));
}

using enum Operation;
constexpr Opcode kOpcodes[] = {
    {"vadd", decodeVideo<Add>},           {"vadd2", decodeVideo<Add>},
    {"vadd4", decodeVideo<Add>},          {"vsub", decodeVideo<Subtract>},
    {"vsub2", decodeVideo<Subtract>},     {"vsub4", decodeVideo<Subtract>},
    {"vabsdiff", decodeVideo<Distance>},  {"vabsdiff2", decodeVideo<Distance>},
    {"vabsdiff4", decodeVideo<Distance>}, {"vmin", decodeVideo<Minimum>},
    {"vmin2", decodeVideo<Minimum>},      {"vmin4", decodeVideo<Minimum>},
    {"vmax", decodeVideo<Maximum>},       {"vmax2", decodeVideo<Maximum>},
    {"vmax4", decodeVideo<Maximum>},      {"vset", decodeVideo<Equal>},
    {"vset2", decodeVideo<Equal>},        {"vset4", decodeVideo<Equal>},
    {"vavrg2", decodeVideo<Average>},     {"vavrg4", decodeVideo<Average>},
    {"vshl", decodeVideo<ShiftLeft>},     {"vshr", decodeVideo<ShiftRight>},
};

}  // namespace

std::span<const Opcode> videoOpcodes() {
  return kOpcodes;
}

}  // namespace warpstep::vgpu
