#include "vgpu/runtime/api/common.h"
#include "vgpu/runtime/api_table.h"
#include "vgpu/runtime/arithmetic.h"

namespace warpstep::vgpu::runtime {
namespace {

constexpr uint32_t kMappedFlag = 2;

/// The start of the registered memory that holds `address`; 0 if none does.
uint64_t registrationOf(const Context& context, uint64_t address) {
  const auto after = context.registered.upper_bound(address);
  if (after == context.registered.begin()) return 0;
  const auto& [begin, memory] = *std::prev(after);
  return address - begin < memory.size ? begin : 0;
}

/// Kernels find the copy at a device address and, as on a card, at the host's own.
const HostMirror& mirrorOf(Call& call, uint64_t begin) {
  RegisteredMemory& memory = call.context().registered.at(begin);
  if (memory.mirror) return *memory.mirror;
  const uint64_t inPage = begin % kPageSize;
  const std::optional<uint64_t> pages =
      call.memory().allocate(cappedSum(inPage, memory.size), AllocationKind::Device, {}, kPageSize);
  require(pages.has_value(), CudaError::MemoryAllocation, "the memory does not fit on the GPU");
  const std::span<std::byte> copy = bytesOf(call.memory(), *pages + inPage, memory.size);
  call.memory().map({begin, memory.size}, copy.data(), AllocationKind::Pinned, nullptr);
  memory.mirror.emplace(begin, *pages + inPage, copy).reconcile(call.channel());
  return *memory.mirror;
}

void allocateWithFlags(Call& call, Pointer<uint64_t> pointer, uint64_t size, uint32_t flags) {
  require(flags <= 7, "the flags are no combination of cudaHostAlloc… flags");
  forbidDuringCapture(call);
  call.write(pointer, 0);
  const uint64_t address = allocate(call, size, AllocationKind::Pinned);
  call.context().pinnedFlags[address] = flags;
  call.write(pointer, address);
}

void allocatePinned(Call& call, Pointer<uint64_t> pointer, uint64_t size) {
  allocateWithFlags(call, pointer, size, 0);
}

void freePinned(Call& call, uint64_t address) {
  if (address == 0) return;
  require(registrationOf(call.context(), address) == 0,
          "registered memory is released with cudaHostUnregister");
  forbidDuringCapture(call);
  call.synchroniseDevice();
  require(allocationToFree(call, address).kind == AllocationKind::Pinned,
          "device and managed memory are freed with cudaFree");
  call.context().pinnedFlags.erase(address);
  call.device().free(address);
}

void registerMemory(Call& call, uint64_t address, uint64_t size, uint32_t flags) {
  Context& context = call.context();
  require(address != 0 && size != 0, "the pointer is null or the size is 0");
  require(!kDeviceRange.contains(address) && !kSharedRange.contains(address),
          "CUDA has allocated this memory itself");
  const auto next = context.registered.lower_bound(address);
  require(registrationOf(context, address) == 0 &&
              (next == context.registered.end() || next->first - address >= size),
          CudaError::HostMemoryAlreadyRegistered, "some of the memory is registered already");
  context.registered[address] = {size, flags};
}

void unregisterMemory(Call& call, uint64_t address) {
  call.synchroniseDevice();
  const auto removed = call.context().registered.extract(address);
  require(!removed.empty(), CudaError::HostMemoryNotRegistered, "the memory is not registered");
  if (!removed.mapped().mirror) return;
  call.device().free(address);
  call.device().free(removed.mapped().mirror->deviceAddress() - address % kPageSize);
}

void getDevicePointer(Call& call, Pointer<uint64_t> pointer, uint64_t address) {
  if (kSharedRange.contains(address) && call.memory().find(address)) {
    call.write(pointer, address);
    return;
  }
  const uint64_t begin = registrationOf(call.context(), address);
  require(begin != 0, "the memory is neither pinned nor registered");
  call.write(pointer, mirrorOf(call, begin).deviceAddress() + address - begin);
}

void getFlags(Call& call, Pointer<uint32_t> flags, uint64_t address) {
  Context& context = call.context();
  if (const uint64_t begin = registrationOf(context, address); begin != 0) {
    call.write(flags, context.registered.at(begin).flags | kMappedFlag);
    return;
  }
  const std::optional<Allocation> allocation = call.memory().find(address);
  require(allocation && allocation->kind == AllocationKind::Pinned, "the memory is not pinned");
  call.write(flags, context.pinnedFlags[allocation->range.begin] | kMappedFlag);
}

}  // namespace

void mirrorRegisteredMemory(Call& call, std::span<const std::byte> arguments) {
  for (uint64_t word = 0; arguments.size() >= sizeof word;
       arguments = arguments.subspan(sizeof word)) {
    std::memcpy(&word, arguments.data(), sizeof word);
    const uint64_t begin = registrationOf(call.context(), word);
    if (begin != 0) mirrorOf(call, begin);
  }
}

void addHostMemoryCalls(ApiTable& table) {
  table.add("cudaMallocHost", allocatePinned);
  table.add("cudaHostAlloc", allocateWithFlags);
  table.add("cudaFreeHost", freePinned);
  table.add("cudaHostRegister", registerMemory);
  table.add("cudaHostUnregister", unregisterMemory);
  table.add("cudaHostGetDevicePointer", getDevicePointer);
  table.add("cudaHostGetFlags", getFlags);
}

}  // namespace warpstep::vgpu::runtime
