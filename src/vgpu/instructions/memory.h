#pragma once

// For decoding instructions that access memory.

#include "vgpu/decode/decoder.h"

namespace warpstep::vgpu {

/// A generic address.
struct Address {
  Value base;
  int32_t offset = 0;
  bool wraps = false;  ///< See AccessForm.

  Address operator+(int32_t bytes) const { return {base, offset + bytes, wraps}; }
};

/// Of an operand in brackets.
Address readAddress(const Decoder& d, size_t operand, ptx::Space space);

/// Takes the modifiers that are about caches and ordering. True if the access may synchronise.
bool takeMemoryOrder(Decoder& d);

/// A step with the address as its first reads.
Step accessStep(Flow flow, Handler run, const Address& address, unsigned size);

std::vector<Slot> emitLoad(GraphBuilder& builder, const Address& address, unsigned size,
                           bool isStrong = false);
void emitStore(GraphBuilder& builder, const Address& address, std::span<const Slot> words,
               unsigned size, bool isStrong = false);

/// Stores `size` bytes from consecutive rows at a local address.
void emitLocalCopy(GraphBuilder& builder, Slot address, Slot rows, uint32_t size,
                   uint32_t alignment);

}  // namespace warpstep::vgpu
