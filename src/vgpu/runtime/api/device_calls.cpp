#include <fmt/core.h>

#include <algorithm>

#include "vgpu/runtime/api_table.h"

namespace warpstep::vgpu::runtime {
namespace {

constexpr uint32_t kHeapLimit = 2;
/// By `cudaLimit`.
constexpr std::array<uint64_t, 7> kDefaultLimits = {1024, 8 << 20, 8 << 20, 2, 2048, 64, 0};
constexpr uint32_t kMapHostFlag = 8;

void requireDevice(int device) {
  require(device == 0, CudaError::InvalidDevice,
          fmt::format("there is no device {}; the only one is device 0", device));
}

void getDeviceCount(Call& call, Pointer<int> count) {
  call.write(count, 1);
}

void writeZero(Call& call, Pointer<int> value) {
  call.write(value, 0);
}

void setDevice(Call& /*call*/, int device) {
  requireDevice(device);
}

void getProperties(Call& call, uint64_t properties, int device) {
  requireDevice(device);
  // CUDA 12 keeps the plain name for programs that were compiled with the layout of CUDA 11.
  const bool isOld = call.cudaMajor() == 12 && !call.name().ends_with("_v2");
  call.writeBytes(properties,
                  call.card().properties(isOld ? 11 : call.cudaMajor(), call.memory().capacity()));
}

void getAttribute(Call& call, Pointer<int> value, int attribute, int device) {
  requireDevice(device);
  const std::optional<int> found = call.card().attribute(attribute);
  require(found.has_value(), "there is no such device attribute");
  call.write(value, *found);
}

void getBusId(Call& call, uint64_t text, int size, int device) {
  requireDevice(device);
  require(size > 0, "the buffer has no room");
  const std::string id = std::string("0000:00:00.0").substr(0, size - 1) + '\0';
  call.writeBytes(text, std::as_bytes(std::span(id)));
}

void getVersion(Call& call, Pointer<int> version) {
  const int ofPtx = call.session().registry.cudaVersion(call.channel());
  call.write(version, ofPtx / 1000 == call.cudaMajor() ? ofPtx : call.cudaMajor() * 1000);
}

void setFlags(Call& call, uint32_t flags) {
  require(flags <= 0xff, "the flags are no combination of cudaDevice… flags");
  call.context().deviceFlags = flags;
}

void getFlags(Call& call, Pointer<uint32_t> flags) {
  call.write(flags, call.context().deviceFlags | kMapHostFlag);
}

void setCacheConfiguration(Call& call, uint32_t configuration) {
  call.context().cacheConfiguration = configuration;
}

void getCacheConfiguration(Call& call, Pointer<uint32_t> configuration) {
  call.write(configuration, call.context().cacheConfiguration);
}

void getBankSize(Call& call, Pointer<int> configuration) {
  constexpr int kFourBytes = 1;
  call.write(configuration, kFourBytes);
}

void setLimit(Call& call, uint32_t limit, uint64_t value) {
  require(limit < kDefaultLimits.size(), "there is no such limit");
  call.context().limits[limit] = value;
  if (limit == kHeapLimit) call.memory().setHeapLimit(value);
}

void getLimit(Call& call, Pointer<uint64_t> value, uint32_t limit) {
  require(limit < kDefaultLimits.size(), "there is no such limit");
  call.write(value, call.context().limits.try_emplace(limit, kDefaultLimits[limit]).first->second);
}

void canAccessPeer(Call& call, Pointer<int> canAccess, int device, int peer) {
  requireDevice(device);
  requireDevice(peer);
  call.write(canAccess, 0);
}

void changePeerAccess(Call& /*call*/, int peer) {
  requireDevice(peer);
  throw CallFailure{CudaError::PeerAccessUnsupported, "a device is not its own peer"};
}

void synchronise(Call& call) {
  forbidDuringCapture(call, true);
  call.synchroniseDevice();
}

void reset(Call& call) {
  try {
    call.synchroniseDevice();
  } catch (const CallFailure&) {
    call.device().forgetFault();
  }
  call.context() = {};
  call.thread().lastError = CudaError::Success;
  call.session().registry.unload();
  call.memory().setHeapLimit(kDefaultLimits[kHeapLimit]);
  for (const Allocation& allocation : call.memory().allocations()) {
    if (allocation.name.empty()) call.device().free(allocation.range.begin);
  }
}

}  // namespace

void addDeviceCalls(ApiTable& table) {
  table.add("cudaGetDeviceCount", getDeviceCount, Needs::Device);
  table.add({"cudaGetDevice", "cudaChooseDevice", "cudaDeviceGetByPCIBusId"}, writeZero,
            Needs::Device);
  table.add({"cudaSetDevice", "cudaInitDevice"}, setDevice, Needs::Device);
  table.add({"cudaGetDeviceProperties", "cudaGetDeviceProperties_v2"}, getProperties,
            Needs::Device);
  table.add("cudaDeviceGetAttribute", getAttribute, Needs::Device);
  table.add("cudaDeviceGetPCIBusId", getBusId, Needs::Device);
  table.add({"cudaDriverGetVersion", "cudaRuntimeGetVersion"}, getVersion, Needs::Nothing);
  table.add("cudaSetDeviceFlags", setFlags, Needs::Device);
  table.add("cudaGetDeviceFlags", getFlags, Needs::Device);
  table.add({"cudaDeviceSetCacheConfig", "cudaThreadSetCacheConfig"}, setCacheConfiguration);
  table.add({"cudaDeviceGetCacheConfig", "cudaThreadGetCacheConfig"}, getCacheConfiguration);
  table.add("cudaDeviceGetSharedMemConfig", getBankSize);
  table.add({"cudaDeviceSetLimit", "cudaThreadSetLimit"}, setLimit);
  table.add({"cudaDeviceGetLimit", "cudaThreadGetLimit"}, getLimit);
  table.add("cudaDeviceCanAccessPeer", canAccessPeer, Needs::Device);
  table.add({"cudaDeviceEnablePeerAccess", "cudaDeviceDisablePeerAccess"}, changePeerAccess);
  table.add({"cudaDeviceSynchronize", "cudaThreadSynchronize"}, synchronise);
  table.add({"cudaDeviceReset", "cudaThreadExit"}, reset, Needs::Device);
  table.addHints({"cudaDeviceSetSharedMemConfig", "cudaSetValidDevices", "cudaProfilerStart",
                  "cudaProfilerStop", "cudaCtxResetPersistingL2Cache"});
}

}  // namespace warpstep::vgpu::runtime
