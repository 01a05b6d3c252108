#include "vgpu/memory/texture_descriptor.h"
#include "vgpu/runtime/api/common.h"
#include "vgpu/runtime/api_table.h"

namespace warpstep::vgpu::runtime {
namespace {

constexpr uint64_t kTexturePitchAlignment = 32;

/// `cudaResourceDesc`
struct Resource {
  enum class Kind : uint32_t { Array, Mipmap, Linear, Pitched };

  Kind kind = Kind::Array;
  uint64_t handleOrAddress = 0;
  ChannelFormat format;
  uint64_t sizeOrWidth = 0;
  uint64_t height = 0;
  uint64_t pitch = 0;
};

/// `cudaTextureDesc`
struct Sampling {
  std::array<uint32_t, 3> addressModes{};
  uint32_t filter = 0;
  uint32_t readsNormalised = 0;
  uint32_t isSrgb = 0;
  std::array<float, 4> borderColour{};
  uint32_t hasNormalisedCoordinates = 0;
  uint32_t maxAnisotropy = 0;
  uint32_t levelFilter = 0;
  float levelBias = 0;
  float minLevel = 0;
  float maxLevel = 0;
  uint32_t disablesTrilinearShortcut = 0;
  uint32_t isSeamless = 0;
};

/// What a handle points at: kernels read the first member, and the queries the others.
struct TextureObject {
  TextureDescriptor descriptor;
  Resource resource;
  Sampling sampling;
};

std::array<uint32_t, 3> reportedSizeOf(const Array& array) {
  const auto width = static_cast<uint32_t>(array.extent.width);
  const auto height = static_cast<uint32_t>(array.extent.height);
  const auto depth = static_cast<uint32_t>(array.extent.depth);
  if ((array.flags & Array::kCubemap) != 0) {
    return {width, height, (array.flags & Array::kLayered) != 0 ? depth / 6 : 0};
  }
  return {width, height != 0 ? height : depth, height != 0 ? depth : 0};
}

TextureDescriptor layoutOf(const Array& array) {
  const Extent bytes = array.bytes();
  return {.address = array.rows.address,
          .rowPitch = array.rows.pitch,
          .slicePitch = array.rows.slicePitch,
          .width = static_cast<uint32_t>(array.extent.width),
          .height = static_cast<uint32_t>(bytes.height),
          .depth = static_cast<uint32_t>(bytes.depth),
          .reportedSize = reportedSizeOf(array),
          .channels = static_cast<uint8_t>(array.format.channels()),
          .channelBytes = static_cast<uint8_t>(array.format.bits[0] / 8),
          .kind = static_cast<ChannelKind>(array.format.kind)};
}

TextureDescriptor layoutOfMemory(Call& call, const Resource& resource) {
  const bool isLinear = resource.kind == Resource::Kind::Linear;
  const uint64_t elementSize = resource.format.elementSize();
  const Array rows{
      .format = resource.format,
      .extent = isLinear ? Extent{resource.sizeOrWidth / elementSize}
                         : Extent{resource.sizeOrWidth, resource.height},
      .rows = {resource.handleOrAddress, isLinear ? resource.sizeOrWidth : resource.pitch}};
  require(!rows.extent.isEmpty(), "the texture has no elements");
  require(isLinear || (resource.pitch % kTexturePitchAlignment == 0 &&
                       resource.pitch >= rows.bytes().width),
          "the pitch must hold a row and be a multiple of 32 bytes; cudaMallocPitch gives one");
  require(call.memory().find(resource.handleOrAddress).has_value(),
          "the texture's memory is not on the device");
  TextureDescriptor layout = layoutOf(rows);
  layout.isLinearMemory = isLinear;
  layout.reportedSize = {layout.width, isLinear ? 0 : layout.height, 0};
  return layout;
}

/// The largest first.
std::vector<TextureDescriptor> levelsOf(Call& call, const Resource& resource) {
  const Context& context = call.context();
  require(resource.kind <= Resource::Kind::Pitched, "the resource's type is no cudaResourceType");
  if (resource.kind == Resource::Kind::Array) {
    return {layoutOf(*context.arrays.at(resource.handleOrAddress))};
  }
  if (resource.kind != Resource::Kind::Mipmap) return {layoutOfMemory(call, resource)};
  std::vector<TextureDescriptor> levels;
  for (const uint64_t array : *context.mipmaps.at(resource.handleOrAddress)) {
    levels.push_back(layoutOf(*context.arrays.at(array)));
  }
  return levels;
}

void applySampling(const Sampling& sampling, TextureDescriptor& level) {
  const bool isFloat = level.kind == ChannelKind::Float;
  require(sampling.readsNormalised == 0 || level.channelBytes < 4, CudaError::InvalidNormSetting,
          "cudaReadModeNormalizedFloat is for 8-bit and 16-bit integers");
  require(sampling.filter == 0 || isFloat || sampling.readsNormalised != 0,
          CudaError::InvalidFilterSetting, "linear filtering needs a texture that returns floats");
  for (size_t axis = 0; axis < level.addressModes.size(); ++axis) {
    level.addressModes[axis] = static_cast<AddressMode>(sampling.addressModes[axis] % 4);
  }
  level.filter = sampling.filter != 0 ? FilterMode::Linear : FilterMode::Point;
  level.levelFilter = sampling.levelFilter != 0 ? FilterMode::Linear : FilterMode::Point;
  level.hasNormalisedCoordinates = sampling.hasNormalisedCoordinates != 0;
  level.readsNormalised = sampling.readsNormalised != 0 && !isFloat;
  level.isSrgb = sampling.isSrgb != 0;
  level.borderColour = sampling.borderColour;
  level.levelBias = sampling.levelBias;
  level.minLevel = sampling.minLevel;
  level.maxLevel = sampling.maxLevel;
}

uint64_t createObject(Call& call, const Resource& resource, const Sampling& sampling,
                      bool isSurface) {
  std::vector<TextureObject> levels;
  for (TextureDescriptor& level : levelsOf(call, resource)) {
    applySampling(sampling, level);
    if (!isSurface && !level.isLinearMemory)
      level.reportedSize[1] = std::max(level.reportedSize[1], 1U);
    levels.push_back({level, resource, sampling});
  }
  const uint64_t address =
      allocate(call, levels.size() * sizeof(TextureObject), AllocationKind::Constant);
  for (size_t next = 1; next < levels.size(); ++next) {
    levels[next - 1].descriptor.nextLevel = address + next * sizeof(TextureObject);
  }
  call.memory().write(address, std::as_bytes(std::span(levels)));
  return address;
}

TextureObject objectAt(Call& call, uint64_t handle) {
  const std::optional<Allocation> found = call.memory().find(handle);
  require(found && found->kind == AllocationKind::Constant && found->name.empty() &&
              found->range.begin == handle,
          "the texture or surface object was never created, or has been destroyed");
  TextureObject object;
  call.memory().read(handle, std::as_writable_bytes(std::span(&object, 1)));
  return object;
}

bool isCube(const Context& context, const Resource& resource) {
  if (resource.kind > Resource::Kind::Mipmap) return false;
  const uint64_t handle = resource.handleOrAddress;
  const uint64_t array =
      resource.kind == Resource::Kind::Array ? handle : context.mipmaps.at(handle)->front();
  return (context.arrays.at(array)->flags & Array::kCubemap) != 0;
}

void createTexture(Call& call, Pointer<uint64_t> handle, Pointer<Resource> resource,
                   Pointer<Sampling> sampling, uint64_t view) {
  if (view != 0) throw Error("the virtual GPU does not implement cudaResourceViewDesc");
  const Resource source = call.read(resource);
  const Sampling settings = call.read(sampling);
  if (settings.isSeamless != 0 && isCube(call.context(), source)) {
    throw Error("the virtual GPU does not implement seamless cube maps");
  }
  call.write(handle, createObject(call, source, settings, /*isSurface=*/false));
}

void createSurface(Call& call, Pointer<uint64_t> handle, Pointer<Resource> pointer) {
  const Resource resource = call.read(pointer);
  require(resource.kind == Resource::Kind::Array, "a surface's resource must be an array");
  call.write(handle, createObject(call, resource, {}, /*isSurface=*/true));
}

/// Kernels that are queued may still use it.
void destroyObject(Call& call, uint64_t handle) {
  if (handle == 0) return;
  objectAt(call, handle);
  call.unlocked([&] { call.device().queue().awaitAll(); });
  call.device().free(handle);
}

void getResource(Call& call, Pointer<Resource> resource, uint64_t handle) {
  call.write(resource, objectAt(call, handle).resource);
}

void getSampling(Call& call, Pointer<Sampling> sampling, uint64_t handle) {
  call.write(sampling, objectAt(call, handle).sampling);
}

}  // namespace

void addTextureCalls(ApiTable& table) {
  table.add("cudaCreateTextureObject", createTexture);
  table.add("cudaCreateSurfaceObject", createSurface);
  table.add({"cudaDestroyTextureObject", "cudaDestroySurfaceObject"}, destroyObject);
  table.add({"cudaGetTextureObjectResourceDesc", "cudaGetSurfaceObjectResourceDesc"}, getResource);
  table.add("cudaGetTextureObjectTextureDesc", getSampling);
}

}  // namespace warpstep::vgpu::runtime
