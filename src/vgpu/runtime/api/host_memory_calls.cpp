#include "vgpu/runtime/api/common.h"
#include "vgpu/runtime/api_table.h"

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
  require(!call.memory().find(address), "CUDA has allocated this memory itself");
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
  if (removed.mapped().mirror) call.device().free(removed.mapped().mirror->deviceAddress());
}

void getDevicePointer(Call& call, Pointer<uint64_t> pointer, uint64_t address) {
  if (kSharedRange.contains(address) && call.memory().find(address)) {
    call.write(pointer, address);
    return;
  }
  const uint64_t begin = registrationOf(call.context(), address);
  require(begin != 0, "the memory is neither pinned nor registered");
  RegisteredMemory& memory = call.context().registered.at(begin);
  if (!memory.mirror) {
    const std::optional<uint64_t> copy = call.memory().allocate(memory.size);
    require(copy.has_value(), CudaError::MemoryAllocation, "the memory does not fit on the GPU");
    memory.mirror.emplace(begin, *copy, bytesOf(call.memory(), *copy, memory.size));
    memory.mirror->reconcile(call.channel());
  }
  call.write(pointer, memory.mirror->deviceAddress() + address - begin);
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
