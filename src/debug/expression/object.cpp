#include "debug/expression/object.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace warpstep::debug::expression {
namespace {

/// An address below this came from null, by an index or a member's offset.
constexpr uint64_t kNearNull = 1 << 20;

/// A bit-field can touch nine bytes.
using Wide = __uint128_t;

Unavailable badAccess(std::string_view verb, uint64_t address) {
  const std::string brief = fmt::format("cannot {} memory at {:#x}", verb, address);
  if (address < kNearNull) return {brief + ": the pointer is null", "null pointer"};
  return {brief + ": it is in no allocation, and not in this thread's shared or local memory",
          brief};
}

size_t bytesOf(const Object& object) {
  if (object.bitSize != 0) return (object.bitOffset + object.bitSize + 7) / 8;
  return std::min<uint64_t>(object.type->size, sizeof(Scalar));
}

void requireWithinStorage(const Object& object, size_t size) {
  const size_t room = object.storage.bytes.size();
  if (object.offset > room || size > room - object.offset) {
    throw Unavailable("that part of the value is not kept", "optimized out");
  }
}

}  // namespace

Object Object::holding(const Type& type, Scalar value) {
  Object object{&type};
  const uint64_t bits = encode(type, value);
  std::memcpy(object.storage.bytes.data(), &bits, sizeof bits);
  return object;
}

uint64_t Object::address() const {
  if (bitSize != 0) throw usageError("a bit-field has no address");
  if (!storage.address) throw usageError("that value has no address: it is not in memory");
  return *storage.address + offset;
}

Object Object::part(const Member& member) const {
  return {member.type, storage, offset + member.offset, member.bitOffset, member.bitSize, variable};
}

Object Object::element(uint64_t index) const {
  const Type* elementType = type->plain().target;
  return part({.type = elementType, .offset = index * elementType->size});
}

void Object::read(const Machine& machine, std::span<std::byte> into) const {
  if (storage.address) {
    const uint64_t from = *storage.address + offset;
    if (!machine.read(from, into)) throw badAccess("read", from);
    return;
  }
  requireWithinStorage(*this, into.size());
  std::copy_n(storage.bytes.data() + offset, into.size(), into.data());
}

void Object::write(const Machine& machine, std::span<const std::byte> bytes) const {
  if (storage.address) {
    const uint64_t to = *storage.address + offset;
    if (!machine.write(to, bytes)) throw badAccess("write", to);
    return;
  }
  if (!variable) throw usageError("only a variable or memory can be assigned to");
  requireWithinStorage(*this, bytes.size());
  Storage changed = storage;
  std::ranges::copy(bytes, changed.bytes.data() + offset);
  uint64_t bits = 0;
  std::memcpy(&bits, changed.bytes.data(), sizeof bits);
  machine.assign(*variable, bits);
}

Scalar Object::load(const Machine& machine) const {
  Wide bits = 0;
  read(machine, {reinterpret_cast<std::byte*>(&bits), bytesOf(*this)});
  if (bitSize == 0) return decode(*type, static_cast<uint64_t>(bits));
  return extend(static_cast<uint64_t>(bits >> bitOffset), bitSize, type->plain().isSigned);
}

void Object::store(const Machine& machine, Scalar value) const {
  Wide bits = encode(*type, value);
  const std::span bytes(reinterpret_cast<std::byte*>(&bits), bytesOf(*this));
  if (bitSize != 0) {
    const Wide mask = ((Wide{1} << bitSize) - 1) << bitOffset;
    read(machine, bytes);
    bits = (bits & ~mask) | ((Wide{value} << bitOffset) & mask);
  }
  write(machine, bytes);
}

}  // namespace warpstep::debug::expression
