#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "vgpu/memory/address_space.h"
#include "vgpu/runtime/api/common.h"
#include "vgpu/runtime/api_table.h"
#include "vgpu/runtime/arithmetic.h"
#include "vgpu/runtime/launch_limits.h"

namespace warpstep::vgpu::runtime {
namespace {

/// `cudaLaunchAttribute`
struct LaunchAttribute {
  static constexpr uint32_t kCooperative = 2;
  static constexpr uint32_t kClusterSize = 4;
  static constexpr uint32_t kProgrammaticEvent = 7;
  static constexpr uint32_t kCompletionEvent = 12;

  uint32_t id = 0;
  alignas(8) std::array<uint32_t, 16> value{};
};

LoadedKernel kernelAt(Call& call, uint64_t function) {
  return call.session().registry.kernel(function, call.channel(), call.device());
}

uint32_t maxDynamicSharedOf(const LoadedKernel& loaded) {
  const uint32_t inUse = std::min(loaded.kernel->staticSharedBytes(), Card::kSharedPerBlock);
  return loaded.settings.maxDynamicShared.value_or(Card::kSharedPerBlock - inUse);
}

uint32_t maxClusterBlocksOf(Call& call, const LoadedKernel& loaded) {
  constexpr uint32_t kPortableClusterBlocks = 8;
  if (call.card().architecture < 90) return 1;
  return loaded.settings.allowsLargeClusters ? kMaxClusterBlocks : kPortableClusterBlocks;
}

/// One block without clusters.
Dim3 checkedCluster(Call& call, const LoadedKernel& loaded, const LaunchShape& shape) {
  const std::optional<Dim3> required = loaded.kernel->function().bounds.requiredCluster;
  const Dim3 size = shape.cluster.value_or(required.value_or(Dim3{1, 1, 1}));
  const auto refuse = [&](const std::string& problem) {
    return CallFailure{CudaError::InvalidClusterSize,
                       fmt::format("the cluster {} {}", toString(size), problem)};
  };
  if (required && size != *required) throw refuse("differs from the kernel's __cluster_dims__");
  const uint32_t most = maxClusterBlocksOf(call, loaded);
  if (size.count() == 0 || size.count() > most || std::max({size.x, size.y, size.z}) > most) {
    throw refuse(fmt::format("must have from 1 to {} blocks", most));
  }
  if (shape.grid.x % size.x != 0 || shape.grid.y % size.y != 0 || shape.grid.z % size.z != 0) {
    throw refuse("does not divide the grid " + toString(shape.grid));
  }
  return size;
}

void checkLaunch(Call& call, const LoadedKernel& loaded, const LaunchShape& shape) {
  const std::string problem = shapeProblem(shape.grid, shape.block);
  require(problem.empty(),
          call.cudaMajor() >= 13 ? CudaError::InvalidValue : CudaError::InvalidConfiguration,
          problem);
  const Kernel& kernel = *loaded.kernel;
  const uint64_t threads = shape.block.count();
  if (threads > maxThreadsOf(kernel)) {
    throw CallFailure{.explanation = fmt::format(
                          "the block has {} threads, but the kernel's __launch_bounds__ allow {}",
                          threads, maxThreadsOf(kernel))};
  }
  if (shape.sharedBytes > maxDynamicSharedOf(loaded)) {
    const uint32_t most = call.card().maxSharedPerBlock() - kernel.staticSharedBytes();
    throw CallFailure{
        .explanation = fmt::format(
            "it asks for {} bytes of dynamic shared memory, but the limit is {}; "
            "cudaFuncAttributeMaxDynamicSharedMemorySize raises that to at most {} on sm_{}",
            shape.sharedBytes, maxDynamicSharedOf(loaded), most, call.card().architecture)};
  }
  checkedCluster(call, loaded, shape);
  if (!shape.isCooperative) return;
  const uint32_t resident =
      Card::kMultiprocessors *
      call.card().residentBlocks(threads, kernel.staticSharedBytes() + shape.sharedBytes);
  require(shape.grid.count() <= resident, CudaError::CooperativeLaunchTooLarge,
          fmt::format("a cooperative launch of such blocks may have {}, not {}", resident,
                      shape.grid.count()));
}

std::vector<std::byte> readArguments(Call& call, const Kernel& kernel, Pointer<uint64_t> list) {
  const std::vector<ParameterSlot>& slots = kernel.parameters();
  const std::vector<uint64_t> addresses = call.readWords(list, slots.size());
  std::vector<std::byte> bytes(kernel.argumentBytes());
  for (size_t index = 0; index < slots.size(); ++index) {
    call.readBytes(addresses[index],
                   std::span(bytes).subspan(slots[index].offset, slots[index].size));
  }
  return bytes;
}

void launch(Call& call, uint64_t function, Dim3 grid, Dim3 block, Pointer<uint64_t> arguments,
            uint64_t sharedBytes, uint64_t stream) {
  const LaunchShape shape{grid, block, sharedBytes, call.name() == "cudaLaunchCooperativeKernel"};
  KernelTask task = prepareLaunch(call, function, shape, arguments);
  enqueue(call, *streamOf(call, stream), std::move(task));
}

LaunchShape shapeOf(Call& call, const LaunchConfiguration& configuration) {
  LaunchShape shape{configuration.grid, configuration.block, configuration.sharedBytes};
  for (uint32_t index = 0; index < configuration.attributeCount; ++index) {
    const auto [id, value] = call.read(
        Pointer<LaunchAttribute>{configuration.attributes + index * sizeof(LaunchAttribute)});
    if (id == LaunchAttribute::kCooperative) shape.isCooperative = value[0] != 0;
    if (id == LaunchAttribute::kClusterSize && (value[0] | value[1] | value[2]) != 0) {
      shape.cluster = {value[0], value[1], value[2]};
    }
    if (id == LaunchAttribute::kProgrammaticEvent || id == LaunchAttribute::kCompletionEvent) {
      throw Error("the virtual GPU does not implement events as launch attributes");
    }
  }
  return shape;
}

void launchWithAttributes(Call& call, Pointer<LaunchConfiguration> pointer, uint64_t function,
                          Pointer<uint64_t> arguments) {
  const LaunchConfiguration configuration = call.read(pointer);
  KernelTask task = prepareLaunch(call, function, shapeOf(call, configuration), arguments);
  enqueue(call, *streamOf(call, configuration.stream), std::move(task));
}

void getAttributes(Call& call, Pointer<KernelAttributes> attributes, uint64_t function) {
  const LoadedKernel loaded = kernelAt(call, function);
  const Kernel& kernel = *loaded.kernel;
  constexpr std::array<std::byte, 144> kZeros{};
  if (call.cudaMajor() >= 12) call.writeBytes(attributes.address, kZeros);
  call.write(attributes, {.staticSharedBytes = kernel.staticSharedBytes(),
                          .localBytes = kernel.localBytes(),
                          .maxThreadsPerBlock = maxThreadsOf(kernel),
                          .registers = Card::kRegistersPerThread,
                          .ptxArchitecture = kernel.function().module->architecture(),
                          .machineArchitecture = static_cast<uint32_t>(call.card().architecture),
                          .maxDynamicSharedBytes = maxDynamicSharedOf(loaded)});
}

/// The other attributes only tune a real card.
void setAttribute(Call& call, uint64_t function, uint32_t attribute, uint32_t value) {
  constexpr uint32_t kMaxDynamicShared = 8;
  constexpr uint32_t kClusterWidth = 11;
  constexpr uint32_t kClusterDepth = 13;
  constexpr uint32_t kAllowLargeClusters = 14;
  const LoadedKernel loaded = kernelAt(call, function);
  KernelSettings& settings = call.session().registry.settingsOf(function);
  if (attribute >= kClusterWidth && attribute <= kClusterDepth && value > 1) {
    throw Error("the virtual GPU does not implement cudaFuncAttributeRequiredCluster…",
                "Give the size with __cluster_dims__ or as an attribute of the launch.");
  }
  if (attribute == kAllowLargeClusters) settings.allowsLargeClusters = value != 0;
  if (attribute != kMaxDynamicShared) return;
  const Card& card = call.card();
  require(uint64_t{value} + loaded.kernel->staticSharedBytes() <= card.maxSharedPerBlock(),
          fmt::format("a block on sm_{} has at most {} bytes of shared memory", card.architecture,
                      card.maxSharedPerBlock()));
  settings.maxDynamicShared = value;
}

void getName(Call& call, Pointer<uint64_t> name, uint64_t function) {
  call.write(name, call.keepText(kernelAt(call, function).kernel->function().name));
}

void getParameterInfo(Call& call, uint64_t function, uint64_t index, Pointer<uint64_t> offset,
                      Pointer<uint64_t> size) {
  const std::vector<ParameterSlot>& slots = kernelAt(call, function).kernel->parameters();
  require(index < slots.size(), "the kernel has fewer parameters");
  call.write(offset, slots[index].offset);
  call.writeIfWanted(size, slots[index].size);
}

void getResidentBlocks(Call& call, Pointer<uint32_t> blocks, uint64_t function, int threads,
                       uint64_t sharedBytes) {
  const LoadedKernel loaded = kernelAt(call, function);
  require(threads > 0, "the block size is not positive");
  const uint64_t allShared = cappedSum(sharedBytes, loaded.kernel->staticSharedBytes());
  const bool fits = sharedBytes <= maxDynamicSharedOf(loaded);
  call.write(blocks, fits ? call.card().residentBlocks(threads, allShared) : 0);
}

void getLargestCluster(Call& call, Pointer<uint32_t> blocks, uint64_t function) {
  const LoadedKernel loaded = kernelAt(call, function);
  const std::optional<Dim3> required = loaded.kernel->function().bounds.requiredCluster;
  call.write(blocks, required ? required->count() : maxClusterBlocksOf(call, loaded));
}

void getResidentClusters(Call& call, Pointer<uint32_t> clusters, uint64_t function,
                         Pointer<LaunchConfiguration> configuration) {
  const LoadedKernel loaded = kernelAt(call, function);
  const LaunchShape shape = shapeOf(call, call.read(configuration));
  const uint32_t blocks = call.card().residentBlocks(
      shape.block.count(), cappedSum(shape.sharedBytes, loaded.kernel->staticSharedBytes()));
  call.write(clusters,
             Card::kMultiprocessors * blocks / checkedCluster(call, loaded, shape).count());
}

void getAvailableShared(Call& call, Pointer<uint64_t> bytes, uint64_t function, int blocks) {
  const LoadedKernel loaded = kernelAt(call, function);
  require(blocks > 0, "the number of blocks is not positive");
  const uint32_t share = call.card().sharedPerMultiprocessor / blocks / 128 * 128;
  const uint32_t inUse = loaded.kernel->staticSharedBytes() + call.card().reservedSharedPerBlock();
  call.write(bytes, std::min(share - std::min(share, inUse), maxDynamicSharedOf(loaded)));
}

}  // namespace

KernelTask prepareLaunch(Call& call, uint64_t function, const LaunchShape& shape,
                         Pointer<uint64_t> arguments) {
  LoadedKernel loaded = kernelAt(call, function);
  try {
    checkLaunch(call, loaded, shape);
  } catch (const CallFailure&) {
    const std::string signature = demangle(std::string(loaded.kernel->function().name));
    call.subject = "the launch of " + std::string(functionName(signature));
    throw;
  }
  std::vector<std::byte> bytes = readArguments(call, *loaded.kernel, arguments);
  mirrorRegisteredMemory(call, bytes);
  // A whole backtrace would double the cost of a small launch.
  const uint64_t site = call.request().launchSite;
  return {.program = std::move(loaded.program),
          .request = {.kernel = loaded.kernel,
                      .grid = shape.grid,
                      .block = shape.block,
                      .dynamicSharedBytes = static_cast<uint32_t>(shape.sharedBytes),
                      .arguments = std::move(bytes),
                      .isCooperative = shape.isCooperative,
                      .multiprocessors = Card::kMultiprocessors,
                      .cluster = shape.cluster},
          .site = site != 0 ? call.session().code.stackOf({&site, 1}) : call.stack(),
          .function = function};
}

void addKernelCalls(ApiTable& table) {
  table.add({"__cudaLaunchKernel", "cudaLaunchKernel", "cudaLaunchCooperativeKernel"}, launch);
  table.add("cudaLaunchKernelExC", launchWithAttributes);
  table.add("cudaFuncGetAttributes", getAttributes);
  table.add("cudaFuncSetAttribute", setAttribute);
  table.add("cudaFuncGetName", getName);
  table.add("cudaFuncGetParamInfo", getParameterInfo);
  table.add({"cudaOccupancyMaxActiveBlocksPerMultiprocessor",
             "cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags"},
            getResidentBlocks);
  table.add("cudaOccupancyAvailableDynamicSMemPerBlock", getAvailableShared);
  table.add("cudaOccupancyMaxPotentialClusterSize", getLargestCluster);
  table.add("cudaOccupancyMaxActiveClusters", getResidentClusters);
  table.addHints({"cudaFuncSetCacheConfig", "cudaFuncSetSharedMemConfig"});
}

}  // namespace warpstep::vgpu::runtime
