#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

namespace warpstep::vgpu::runtime {

/// Fills the bytes from an address of the program; false if it cannot.
using CodeReader = std::function<bool(uint64_t address, std::span<std::byte> into)>;

/// Whether the x86-64 code after a call surely drops the call's result: on every path it overwrites
/// the register before reading it. A function that returns the result is followed into its caller.
/// False for any instruction that it does not know, and after 64 instructions.
bool dropsResult(const CodeReader& readCode, std::span<const uint64_t> returnAddresses);

}  // namespace warpstep::vgpu::runtime
