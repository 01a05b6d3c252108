#include <algorithm>

#include "vgpu/runtime/api/common.h"
#include "vgpu/runtime/api_table.h"

namespace warpstep::vgpu::runtime {

Node allocationNode(Call& call, uint64_t size) {
  const uint64_t address = allocate(call, size);
  const auto release = [memory = call.device().memory(), address](void*) { memory->free(address); };
  return {.type = NodeType::Allocate,
          .address = address,
          .allocation = std::shared_ptr<void>(nullptr, release)};
}

namespace {

/// The `cudaMemPoolAttr` values that are counted rather than set.
enum class Count : uint32_t { Reserved = 5, MostReserved, Used, MostUsed };
/// The attributes below it are of type int.
constexpr uint32_t kReleaseThreshold = 4;

void allocateFromPool(Call& call, Pointer<uint64_t> pointer, uint64_t size, uint64_t poolHandle,
                      uint64_t streamHandle) {
  const std::shared_ptr<Stream> stream = streamOf(call, streamHandle);
  const std::shared_ptr<MemoryPool> pool = call.context().pools.at(poolHandle);
  call.write(pointer, 0);
  if (stream->capture) {
    Node node = allocationNode(call, size);
    call.write(pointer, node.address);
    captureNode(call, *stream, std::move(node));
    return;
  }
  const uint64_t address = allocate(call, size);
  call.context().poolOfAllocation[address] = pool;
  pool->used += size;
  pool->mostUsed = std::max(pool->mostUsed, pool->used);
  call.write(pointer, address);
}

void allocateInStream(Call& call, Pointer<uint64_t> pointer, uint64_t size, uint64_t stream) {
  // A loop that allocates and frees must not run so far ahead that its memory runs out.
  const DeviceMemory& memory = call.memory();
  if (size + memory.bytesInUse() > memory.capacity() / 2) {
    call.unlocked([&] { call.device().queue().awaitAll(); });
  }
  allocateFromPool(call, pointer, size, call.context().currentPool, stream);
}

void freeInStream(Call& call, uint64_t address, uint64_t streamHandle) {
  const std::shared_ptr<Stream> stream = streamOf(call, streamHandle);
  if (address == 0) return;
  Context& context = call.context();
  const Allocation allocation = allocationToFree(call, address);
  if (stream->capture) {
    captureNode(call, *stream, {.type = NodeType::Free, .address = address});
  } else if (auto ofGraph = context.graphAllocations.extract(address)) {
    enqueue(call, *stream, [kept = std::move(ofGraph.mapped())](DeviceMemory&) {});
  } else {
    if (const auto pooled = context.poolOfAllocation.extract(address)) {
      pooled.mapped()->used -= allocation.range.size;
    }
    enqueue(call, *stream,
            [device = &call.device(), address](DeviceMemory&) { device->free(address); });
  }
}

void getDefaultPool(Call& call, Pointer<uint64_t> pool) {
  call.write(pool, call.context().defaultPool);
}

void getCurrentPool(Call& call, Pointer<uint64_t> pool) {
  call.write(pool, call.context().currentPool);
}

void setCurrentPool(Call& call, int /*device*/, uint64_t pool) {
  call.context().pools.at(pool);
  call.context().currentPool = pool;
}

void createPool(Call& call, Pointer<uint64_t> pool) {
  call.write(pool, call.context().pools.add(std::make_shared<MemoryPool>()));
}

void destroyPool(Call& call, uint64_t pool) {
  Context& context = call.context();
  require(pool != context.defaultPool, "the default pool cannot be destroyed");
  context.pools.remove(pool);
  if (context.currentPool == pool) context.currentPool = context.defaultPool;
}

void setPoolAttribute(Call& call, uint64_t handle, uint32_t attribute, uint64_t value) {
  const std::shared_ptr<MemoryPool> pool = call.context().pools.at(handle);
  if (Count(attribute) == Count::MostReserved || Count(attribute) == Count::MostUsed) {
    pool->mostUsed = pool->used;
    return;
  }
  require(pool->settings.contains(attribute), "the attribute cannot be set");
  pool->settings[attribute] = attribute < kReleaseThreshold ? call.read(Pointer<uint32_t>{value})
                                                            : call.read(Pointer<uint64_t>{value});
}

void getPoolAttribute(Call& call, uint64_t handle, uint32_t attribute, Pointer<uint64_t> value) {
  const std::shared_ptr<MemoryPool> pool = call.context().pools.at(handle);
  require(attribute != 0 && Count(attribute) <= Count::MostUsed, "there is no such attribute");
  if (attribute < kReleaseThreshold) {
    call.write(Pointer<uint32_t>{value.address}, pool->settings.at(attribute));
  } else if (attribute == kReleaseThreshold) {
    call.write(value, pool->settings.at(attribute));
  } else {
    const bool isCurrent = Count(attribute) == Count::Reserved || Count(attribute) == Count::Used;
    call.write(value, isCurrent ? pool->used : pool->mostUsed);
  }
}

}  // namespace

void addPoolCalls(ApiTable& table) {
  table.add("cudaMallocAsync", allocateInStream);
  table.add("cudaMallocFromPoolAsync", allocateFromPool);
  table.add("cudaFreeAsync", freeInStream);
  table.add("cudaDeviceGetDefaultMemPool", getDefaultPool);
  table.add("cudaDeviceGetMemPool", getCurrentPool);
  table.add("cudaDeviceSetMemPool", setCurrentPool);
  table.add("cudaMemPoolCreate", createPool);
  table.add("cudaMemPoolDestroy", destroyPool);
  table.add("cudaMemPoolSetAttribute", setPoolAttribute);
  table.add("cudaMemPoolGetAttribute", getPoolAttribute);
  table.addHints({"cudaMemPoolTrimTo", "cudaMemPoolSetAccess", "cudaDeviceGraphMemTrim"});
}

}  // namespace warpstep::vgpu::runtime
