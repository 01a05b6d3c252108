#include "vgpu/decode/decoder.h"

#include "ptx/parser/constant.h"
#include "vgpu/instructions/bits.h"
#include "vgpu/instructions/control.h"
#include "vgpu/machine/special_registers.h"

namespace warpstep::vgpu {

using Kind = ptx::Operand::Kind;

const ptx::Operand& Decoder::operand(size_t index) const {
  require(index < operandCount());
  return instruction_.operands[index];
}

std::span<const ptx::Operand> Decoder::elements(size_t index) const {
  const ptx::Operand& whole = operand(index);
  if (whole.kind != Kind::Vector && whole.kind != Kind::Pair) return {&whole, 1};
  require(!whole.parts.empty());
  return whole.parts;
}

uint64_t Decoder::integerOperand(size_t index) const {
  require(operand(index).kind == Kind::Integer);
  return operand(index).value;
}

Value Decoder::readSymbol(const ptx::Operand& source) const {
  const std::string_view name = source.name;
  if (const auto slot = specialRegisterSlot(name)) return *slot;
  if (const auto word = specialRegisterConstant(name)) return constant(*word);
  if (name.starts_with("%clock") || name.starts_with("%globaltimer")) {
    const Value clock(builder().addWithResults({.run = readClock}, 2));
    return name.ends_with("_hi") ? clock.high() : clock;
  }
  // A parameter that is no array can only be a `.reg` one here.
  const auto parameter = function_.parameterNamed(source);
  if (parameter && function_.spaceOf(source) == ptx::Space::Param) {
    return Value(consecutiveRows(parameter->first, rowsFor(parameter->bytes)));
  }
  return function_.addressOf(source);
}

Value Decoder::readAny(const ptx::Operand& source, Type type) const {
  switch (source.kind) {
    case Kind::Register:
      return function_.registerValue(source.index);
    case Kind::Symbol:
    case Kind::Variable:
      return readSymbol(source);
    case Kind::Integer:
    case Kind::Float32:
    case Kind::Float64:
      if (type == Type::Pred) return constant(source.value != 0 ? kTrue : 0);
      return builder().constant64(constantBits(source, type));
    case Kind::Sink:
      return constant(0);
    case Kind::Vector: {
      require(!source.parts.empty());
      const unsigned bytes = sizeOf(type) / source.parts.size();
      std::vector<Value> parts;
      parts.reserve(source.parts.size());
      for (const ptx::Operand& part : source.parts) parts.push_back(read(part, bitsType(bytes)));
      return Value(packElements(*this, parts, bytes));
    }
    default:
      throw Unsupported();
  }
}

Value Decoder::read(const ptx::Operand& source, Type type) const {
  Value value = readAny(source, type);
  const unsigned words = rowsFor(sizeOf(type));
  while (value.size < words) value.words[value.size++] = constant(0);
  value.size = words;
  if (!source.name.empty() && source.value != 0) {
    value = addValues(*this, value, builder().constant64(source.value));
  }
  if (!source.negated) return value;
  require(type == Type::Pred);
  return invertWord(*this, value.low());
}

Value Decoder::readExtended(size_t index, Type type) const {
  return extendToWord(*this, read(index, type), type);
}

std::vector<Slot> Decoder::readAll(size_t index, Type type) const {
  std::vector<Slot> words;
  for (const ptx::Operand& element : elements(index)) {
    for (const Slot word : read(element, type)) words.push_back(word);
  }
  return words;
}

void Decoder::write(const ptx::Operand& target, const Value& value) const {
  if (target.kind == Kind::Sink) return;
  const auto parameter = function_.parameterNamed(target);
  require(target.kind == Kind::Register || parameter.has_value());
  const Value rows = parameter ? Value(consecutiveRows(parameter->first, rowsFor(parameter->bytes)))
                               : function_.registerValue(target.index);
  for (unsigned word = 0; word < rows.size; ++word) {
    builder().copy(rows.words[word], word < value.size ? value.words[word] : constant(0));
  }
}

void Decoder::writeExtended(const ptx::Operand& target, const Value& value, Type type) const {
  const unsigned size =
      target.kind == Kind::Register ? sizeOf(function_.body().declarationOf(target.index).type) : 0;
  if (size <= sizeOf(type)) {
    write(target, value);
  } else {
    write(target, size > 4 ? extendTo64(*this, value, type) : extendToWord(*this, value, type));
  }
}

void Decoder::writeAll(std::span<const Slot> words) const {
  const std::span<const ptx::Operand> targets = elements(0);
  const size_t each = words.size() / targets.size();
  require(each * targets.size() == words.size());
  for (size_t index = 0; index < targets.size(); ++index) {
    write(targets[index], Value(words.subspan(index * each, each)));
  }
}

}  // namespace warpstep::vgpu
