#include "vgpu/runtime/handles.h"

#include <atomic>

namespace warpstep::vgpu::runtime {

uint64_t newHandle() {
  static std::atomic<uint64_t> last = 0x3000'0000'0000;
  return last += 16;
}

}  // namespace warpstep::vgpu::runtime
