// Decodes loads and stores. Parameters live in rows, so accesses to them become copies.

#include "vgpu/instructions/memory.h"

#include "vgpu/instructions/bits.h"
#include "vgpu/instructions/load_store.h"
#include "vgpu/instructions/opcodes.h"
#include "vgpu/instructions/warp_access.h"

namespace warpstep::vgpu {
namespace {

using Kind = ptx::Operand::Kind;

constexpr unsigned kMaxAccessSize = 32;

const ptx::Operand& bracketed(const Decoder& d, size_t operand) {
  require(d.operand(operand).kind == Kind::Address);
  return d.operand(operand);
}

/// Bytes that lie in rows.
struct RowBytes {
  Slot first;
  unsigned firstByte;
};

std::optional<RowBytes> parameterBytes(const Decoder& d, size_t operand, unsigned size) {
  const ptx::Operand& address = bracketed(d, operand);
  const ptx::Operand& name = address.parts[0];
  FunctionDecoder& function = d.function();
  if (function.spaceOf(name) != ptx::Space::Param) return std::nullopt;
  // What is not the function's own is the kernel's, and has a constant address.
  ParameterRows rows{special::kArguments, d.builder().kernel().argumentBytes()};
  uint64_t offset = address.value;
  if (const auto own = function.parameterNamed(name)) {
    rows = *own;
  } else {
    offset += d.builder().graph().constants.wordAt(function.addressOf(name).low());
  }
  require(AddressRange{0, alignUp(rows.bytes, 4)}.contains(offset, size) &&
          offset % std::min(size, 4U) == 0);
  return RowBytes{rows.first + offset / 4, static_cast<unsigned>(offset % 4)};
}

struct Transfer {
  explicit Transfer(Decoder& d)
      : space(d.takeSpace()),
        isStrong(takeMemoryOrder(d)),
        length(d.takeVectorLength()),
        type(d.takeType()),
        size(length * sizeOf(type)) {
    require(size <= kMaxAccessSize && type != Type::Pred);
  }

  ptx::Space space;
  bool isStrong;
  unsigned length;
  Type type;
  unsigned size;
};

void decodeLoad(Decoder& d) {
  const Transfer transfer(d);
  const std::span<const ptx::Operand> targets = d.elements(0);
  require(targets.size() == transfer.length);
  std::vector<Slot> words;
  if (const auto bytes = parameterBytes(d, 1, transfer.size)) {
    words = consecutiveRows(bytes->first, rowsFor(transfer.size));
    words[0] = shiftWordRight(d, words[0], 8 * bytes->firstByte);
  } else {
    words = emitLoad(d, readAddress(d, 1, transfer.space), transfer.size, transfer.isStrong);
    if (transfer.length == 1 && !isSigned(transfer.type)) {
      d.write(targets[0], Value(words));
      return;
    }
  }
  for (unsigned index = 0; index < targets.size(); ++index) {
    d.writeExtended(targets[index], unpackElement(d, words, index, sizeOf(transfer.type)),
                    transfer.type);
  }
}

void decodeStore(Decoder& d) {
  const Transfer transfer(d);
  std::vector<Value> elements;
  if (transfer.length == 1) {
    elements.push_back(d.read(1, transfer.type));
  } else {
    for (const ptx::Operand& source : d.elements(1))
      elements.push_back(d.read(source, transfer.type));
  }
  require(elements.size() == transfer.length);
  std::vector<Slot> words = packElements(d, elements, sizeOf(transfer.type));
  const auto bytes = parameterBytes(d, 0, transfer.size);
  if (!bytes) {
    emitStore(d, readAddress(d, 0, transfer.space), words, transfer.size, transfer.isStrong);
    return;
  }
  require(bytes->first.isInFrame());
  if (transfer.size < 4)
    words[0] = insertBytes(d, bytes->first, words[0], bytes->firstByte, transfer.size);
  for (uint32_t word = 0; word < words.size(); ++word)
    d.builder().copy(bytes->first + word, words[word]);
}

constexpr Opcode kOpcodes[] = {{"ld", decodeLoad}, {"ldu", decodeLoad}, {"st", decodeStore}};

}  // namespace

std::span<const Opcode> memoryOpcodes() {
  return kOpcodes;
}

Address readAddress(const Decoder& d, size_t operand, ptx::Space space) {
  const ptx::Operand& address = bracketed(d, operand);
  const ptx::Operand& base = address.parts[0];
  if (const ptx::Space own = d.function().spaceOf(base); own != ptx::Space::Generic) {
    space = own;
  } else if (space == ptx::Space::Param && !d.function().function().isKernel) {
    space = ptx::Space::Local;  // Taking a parameter's address has copied it there.
  }
  Address result{d.read(base, Type::U64), static_cast<int32_t>(address.value),
                 windowOf(space) != 0};
  if (result.wraps) {
    result.base.words[1] = d.constant(windowOf(space) >> 32);
  } else if (result.offset != address.value) {
    result = {addValues(d, result.base, d.builder().constant64(address.value))};
  }
  return result;
}

bool takeMemoryOrder(Decoder& d) {
  // Libraries use the cache operators that bypass L1 to poll, too.
  const bool isStrong = d.takeAllStarting(
      {"volatile", "relaxed", "acquire", "release", "acq_rel", "mmio", "cg", "cv"});
  for (const std::string_view hint :
       {"weak", "nc", "ca", "cs", "lu", "wb", "wt", "cta", "cluster", "gpu", "sys"}) {
    d.take(hint);
  }
  d.takeAllStarting({"L1::", "L2::"});
  return isStrong;
}

Step accessStep(Flow flow, Handler run, const Address& address, unsigned size) {
  return {.flow = flow,
          .run = run,
          .reads = wordsOf({address.base}),
          .offset = address.offset,
          .detail = AccessForm{static_cast<uint8_t>(size), address.wraps}.detail()};
}

std::vector<Slot> emitLoad(GraphBuilder& builder, const Address& address, unsigned size,
                           bool isStrong) {
  const Handler run = loadHandler(size, isStrong, builder.options().vectors);
  return builder.addWithResults(accessStep(Flow::Load, run, address, size), rowsFor(size));
}

void emitStore(GraphBuilder& builder, const Address& address, std::span<const Slot> words,
               unsigned size, bool isStrong) {
  require(words.size() == rowsFor(size));
  Step step = accessStep(Flow::Store, storeHandler(size, isStrong, builder.options().vectors),
                         address, size);
  step.reads.insert(step.reads.end(), words.begin(), words.end());
  builder.add(std::move(step));
}

void emitLocalCopy(GraphBuilder& builder, Slot address, Slot rows, uint32_t size,
                   uint32_t alignment) {
  const Address local{{address, builder.constant(kLocalWindow >> 32)}, 0, true};
  const uint32_t piece = std::min(alignment, 4U);
  for (uint32_t offset = 0; offset < size; offset += piece) {
    const Slot word = shiftWordRight(builder, rows + offset / 4, 8 * (offset % 4));
    emitStore(builder, local + static_cast<int32_t>(offset), {&word, 1}, piece);
  }
}

}  // namespace warpstep::vgpu
