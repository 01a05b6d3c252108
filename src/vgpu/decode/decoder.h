#pragma once

#include "vgpu/decode/form.h"
#include "vgpu/decode/function_decoder.h"

namespace warpstep::vgpu {

using ptx::Type;

/// What decoding one instruction has to work with: its modifiers, its operands as rows, and the
/// builder. Everything throws Unsupported where the instruction does not fit.
class Decoder : public Form {
 public:
  Decoder(FunctionDecoder& function, const ptx::Instruction& instruction)
      : Form(instruction.opcode), function_(function), instruction_(instruction) {}

  FunctionDecoder& function() const { return function_; }
  GraphBuilder& builder() const { return function_.builder(); }
  /// So that a Decoder serves wherever steps are added.
  operator GraphBuilder&() const { return builder(); }

  Slot constant(uint32_t word) const { return builder().constant(word); }
  Slot floatConstant(float value) const { return constant(std::bit_cast<uint32_t>(value)); }

  size_t operandCount() const { return instruction_.operands.size(); }
  const ptx::Operand& operand(size_t index) const;
  /// The parts of a vector or pair; any other operand stands for itself.
  std::span<const ptx::Operand> elements(size_t index) const;
  uint64_t integerOperand(size_t index) const;

  /// As many words as `type` has.
  Value read(const ptx::Operand& source, Type type) const;
  Value read(size_t index, Type type) const { return read(operand(index), type); }
  /// With a type narrower than a word extended to one.
  Value readExtended(size_t index, Type type) const;
  /// The words of all the elements of an operand.
  std::vector<Slot> readAll(size_t index, Type type) const;

  /// Words that the value lacks become zero.
  void write(const ptx::Operand& target, const Value& value) const;
  /// To the first operand.
  void write(const Value& value) const { write(operand(0), value); }
  /// Extends a value of `type` to a register that is wider, as `ld` and `cvt` do.
  void writeExtended(const ptx::Operand& target, const Value& value, Type type) const;
  /// Shares `words` out among the elements of the first operand.
  void writeAll(std::span<const Slot> words) const;

 private:
  Value readSymbol(const ptx::Operand& source) const;
  Value readAny(const ptx::Operand& source, Type type) const;

  FunctionDecoder& function_;
  const ptx::Instruction& instruction_;
};

}  // namespace warpstep::vgpu
