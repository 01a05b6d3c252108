#include "base/coordinates.h"

#include <fmt/core.h>

namespace warpstep {

std::string toString(Dim3 value) {
  return fmt::format("({},{},{})", value.x, value.y, value.z);
}

std::string toString(const GpuThread& value) {
  return fmt::format("block {} thread {}", toString(value.block), toString(value.thread));
}

}  // namespace warpstep
