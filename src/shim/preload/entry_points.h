#pragma once

#include <array>
#include <cstdint>

#include "shim/protocol.h"

namespace warpstep::shim {

/// Where a redirected function jumps to. Its code passes the stub itself on, in a spare register.
struct alignas(16) Stub {
  std::array<uint8_t, 28> code;
  int32_t cudaMajor;
  FunctionName name;
};

/// Fills `stub`, and gives the address that the function `name` is to jump to.
uint64_t prepareEntry(Stub& stub, const char* name, int cudaMajor);

}  // namespace warpstep::shim
