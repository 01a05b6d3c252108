#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "debug/debugger.h"

namespace warpstep::debug {

/// Gives all the bytes or throws Error.
using MemoryReader = std::function<std::string(uint64_t address, size_t size)>;

inline MemoryReader memoryOf(Debugger& debugger, ThreadId thread) {
  return std::bind_front(&Debugger::readMemory, &debugger, thread);
}

/// The bytes from `address` up to the first that cannot be read, and at most `size`.
std::string readWhatIsReadable(const MemoryReader& read, uint64_t address, size_t size);

}  // namespace warpstep::debug
