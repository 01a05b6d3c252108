#include "shim/preload/entry_points.h"

#include <cstring>

#include "shim/preload/calls.h"

// Puts the six argument registers in an array and calls warpstepForward(stub, array, stack).
asm(R"(
  .pushsection .text
  .hidden warpstepEnter
  .globl warpstepEnter
  .type warpstepEnter, @function
warpstepEnter:
  .cfi_startproc
  sub $56, %rsp
  .cfi_adjust_cfa_offset 56
  mov %rdi, 0(%rsp)
  mov %rsi, 8(%rsp)
  mov %rdx, 16(%rsp)
  mov %rcx, 24(%rsp)
  mov %r8, 32(%rsp)
  mov %r9, 40(%rsp)
  mov %r11, %rdi
  mov %rsp, %rsi
  lea 56(%rsp), %rdx
  call warpstepForward
  add $56, %rsp
  .cfi_adjust_cfa_offset -56
  ret
  .cfi_endproc
  .size warpstepEnter, . - warpstepEnter
  .popsection
)");

extern "C" void warpstepEnter();

namespace warpstep::shim {
namespace {

struct Shape {
  uint32_t x, y, z;
};

/// What stands between `<<<` and `>>>`. The runtime only keeps it until the launch takes it back.
struct Configuration {
  Shape grid;
  Shape block;
  uint64_t sharedBytes;
  uint64_t stream;
  uint64_t site;
};

constexpr int kMissingConfiguration = 52;

/// A launch's arguments may launch kernels themselves.
thread_local std::array<Configuration, 16> configurations;
thread_local size_t configurationCount;
thread_local uint64_t launchSite;

int pushConfiguration(Shape grid, Shape block, uint64_t sharedBytes, uint64_t stream) {
  // Only launches whose arguments threw an exception pile up so far.
  if (configurationCount == configurations.size()) configurationCount = 0;
  configurations[configurationCount++] = {grid, block, sharedBytes, stream,
                                          reinterpret_cast<uint64_t>(__builtin_return_address(0))};
  return 0;
}

int popConfiguration(Shape* grid, Shape* block, uint64_t* sharedBytes, uint64_t* stream) {
  if (configurationCount == 0) return kMissingConfiguration;
  const Configuration& top = configurations[--configurationCount];
  *grid = top.grid;
  *block = top.block;
  *sharedBytes = top.sharedBytes;
  *stream = top.stream;
  launchSite = top.site;
  return 0;
}

}  // namespace

/// `stack` starts with the return address.
extern "C" [[gnu::used]] uint64_t warpstepForward(const Stub* stub, const Registers* registers,
                                                  const uint64_t* stack) {
  Request request = makeRequest(stub->name.data(), *registers);
  std::memcpy(request.stack.data(), stack + 1, sizeof request.stack);
  request.returnAddress = stack[0];
  request.launchSite = launchSite;
  request.cudaMajor = stub->cudaMajor;
  launchSite = 0;
  return callWarpstep(request);
}

uint64_t prepareEntry(Stub& stub, const char* name, int cudaMajor) {
  if (std::strcmp(name, "__cudaPushCallConfiguration") == 0) {
    return reinterpret_cast<uint64_t>(&pushConfiguration);
  }
  if (std::strcmp(name, "__cudaPopCallConfiguration") == 0) {
    return reinterpret_cast<uint64_t>(&popConfiguration);
  }
  // lea -7(%rip), %r11; movabs $warpstepEnter, %rax; jmp *%rax
  stub.code = {0x4c, 0x8d, 0x1d, 0xf9, 0xff, 0xff, 0xff, 0x48, 0xb8, 0,
               0,    0,    0,    0,    0,    0,    0,    0xff, 0xe0};
  const auto target = reinterpret_cast<uint64_t>(&warpstepEnter);
  std::memcpy(&stub.code[9], &target, sizeof target);
  stub.cudaMajor = cudaMajor;
  std::strncpy(stub.name.data(), name, stub.name.size() - 1);
  return reinterpret_cast<uint64_t>(&stub);
}

}  // namespace warpstep::shim
