#include <algorithm>

#include "vgpu/runtime/api/common.h"
#include "vgpu/runtime/api_table.h"
#include "vgpu/runtime/arithmetic.h"

namespace warpstep::vgpu::runtime {

Region regionInArray(const Array& array, Position position, const Extent& extent) {
  const Extent whole = array.bytes();
  require(cappedSum(position.x, extent.width) <= whole.width &&
              cappedSum(position.y, extent.height) <= whole.height &&
              cappedSum(position.z, extent.depth) <= whole.depth,
          "the copy reaches past an edge of the array");
  Region region = array.rows;
  region.address = region.row(position.y, position.z) + position.x;
  return region;
}

namespace {

/// The result comes back through a hidden first argument.
void createChannelFormat(Call& call, Pointer<ChannelFormat> result, int x, int y, int z, int w,
                         ChannelFormat::Kind kind) {
  call.write(result, {{x, y, z, w}, kind});
  call.result = result.address;
}

uint64_t createArray(Call& call, ChannelFormat format, Extent extent, uint32_t flags) {
  Array array{format, extent, flags};
  const Extent bytes = array.bytes();
  require(extent.width != 0, "the array's width is 0");
  require(
      (flags & Array::kCubemap) == 0 || (extent.width == extent.height && extent.depth % 6 == 0),
      "a cubemap has six square faces");
  const uint64_t slicePitch = cappedProduct(bytes.width, bytes.height);
  array.rows = {allocate(call, cappedProduct(slicePitch, bytes.depth)), bytes.width, slicePitch};
  return call.context().arrays.add(std::make_shared<Array>(array));
}

void allocate3dArray(Call& call, Pointer<uint64_t> handle, Pointer<ChannelFormat> format,
                     Extent extent, uint32_t flags) {
  call.write(handle, createArray(call, call.read(format), extent, flags));
}

void allocateArray(Call& call, Pointer<uint64_t> handle, Pointer<ChannelFormat> format,
                   uint64_t width, uint64_t height, uint32_t flags) {
  allocate3dArray(call, handle, format, {width, height, 0}, flags);
}

void freeArray(Call& call, uint64_t handle) {
  if (handle == 0) return;
  call.synchroniseDevice();
  call.device().free(call.context().arrays.remove(handle)->rows.address);
}

void allocateMipmap(Call& call, Pointer<uint64_t> handle, Pointer<ChannelFormat> format,
                    Extent extent, uint32_t levelCount, uint32_t flags) {
  const bool hasDepth = (flags & (Array::kLayered | Array::kCubemap)) == 0;
  const auto halved = [](uint64_t size) { return size > 1 ? size / 2 : size; };
  const auto levels = std::make_shared<std::vector<uint64_t>>();
  while (true) {
    levels->push_back(createArray(call, call.read(format), extent, flags));
    const uint64_t longest = std::max({extent.width, extent.height, hasDepth ? extent.depth : 0});
    if (levels->size() >= levelCount || longest == 1) break;
    extent = {halved(extent.width), halved(extent.height),
              hasDepth ? halved(extent.depth) : extent.depth};
  }
  call.write(handle, call.context().mipmaps.add(levels));
}

void getMipmapLevel(Call& call, Pointer<uint64_t> array, uint64_t mipmap, uint32_t level) {
  const std::vector<uint64_t>& levels = *call.context().mipmaps.at(mipmap);
  require(level < levels.size(), "the mipmapped array has fewer levels");
  call.write(array, levels[level]);
}

void freeMipmap(Call& call, uint64_t handle) {
  if (handle == 0) return;
  const std::shared_ptr<std::vector<uint64_t>> levels = call.context().mipmaps.remove(handle);
  for (const uint64_t array : *levels) freeArray(call, array);
}

void getArrayInfo(Call& call, Pointer<ChannelFormat> format, Pointer<Extent> extent,
                  Pointer<uint32_t> flags, uint64_t handle) {
  const std::shared_ptr<Array> array = call.context().arrays.at(handle);
  call.writeIfWanted(format, array->format);
  call.writeIfWanted(extent, array->extent);
  call.writeIfWanted(flags, array->flags);
}

void getChannelFormat(Call& call, Pointer<ChannelFormat> format, uint64_t handle) {
  call.write(format, call.context().arrays.at(handle)->format);
}

Region rowsOf(Call& call, uint64_t array, uint64_t x, uint64_t y, const Extent& extent) {
  return regionInArray(*call.context().arrays.at(array), {x, y}, extent);
}

Region pitched(uint64_t address, uint64_t pitch, const Extent& extent) {
  require(extent.height <= 1 || pitch >= extent.width, CudaError::InvalidPitchValue,
          "the pitch is smaller than the width; both count bytes");
  return {address, pitch};
}

void copyRowsToArray(Call& call, uint64_t array, uint64_t x, uint64_t y, uint64_t from,
                     uint64_t pitch, uint64_t width, uint64_t height, Direction direction,
                     uint64_t stream) {
  const Extent extent{width, height};
  const CopyTask copy{rowsOf(call, array, x, y, extent), pitched(from, pitch, extent), extent};
  startCopy(call, checkedCopy(call.memory(), copy, direction), stream);
}

void copyRowsFromArray(Call& call, uint64_t to, uint64_t pitch, uint64_t array, uint64_t x,
                       uint64_t y, uint64_t width, uint64_t height, Direction direction,
                       uint64_t stream) {
  const Extent extent{width, height};
  const CopyTask copy{pitched(to, pitch, extent), rowsOf(call, array, x, y, extent), extent};
  startCopy(call, checkedCopy(call.memory(), copy, direction), stream);
}

void copyRowsBetweenArrays(Call& call, uint64_t to, uint64_t toX, uint64_t toY, uint64_t from,
                           uint64_t fromX, uint64_t fromY, uint64_t width, uint64_t height,
                           Direction direction) {
  const Region source = rowsOf(call, from, fromX, fromY, {width, height});
  copyRowsToArray(call, to, toX, toY, source.address, source.pitch, width, height, direction, 0);
}

// The older calls run on from one row into the next, as an array's memory does here.

void copyToArray(Call& call, uint64_t array, uint64_t x, uint64_t y, uint64_t from, uint64_t size,
                 Direction direction, uint64_t stream) {
  const uint64_t to = rowsOf(call, array, x, y, {}).address;
  startCopy(call, linearCopy(call, to, from, size, direction), stream);
}

void copyFromArray(Call& call, uint64_t to, uint64_t array, uint64_t x, uint64_t y, uint64_t size,
                   Direction direction, uint64_t stream) {
  const uint64_t from = rowsOf(call, array, x, y, {}).address;
  startCopy(call, linearCopy(call, to, from, size, direction), stream);
}

}  // namespace

void addArrayCalls(ApiTable& table) {
  table.add("cudaCreateChannelDesc", createChannelFormat, Needs::Nothing);
  table.add("cudaMallocArray", allocateArray);
  table.add("cudaMalloc3DArray", allocate3dArray);
  table.add("cudaFreeArray", freeArray);
  table.add("cudaMallocMipmappedArray", allocateMipmap);
  table.add("cudaGetMipmappedArrayLevel", getMipmapLevel);
  table.add("cudaFreeMipmappedArray", freeMipmap);
  table.add("cudaArrayGetInfo", getArrayInfo);
  table.add("cudaGetChannelDesc", getChannelFormat);
  table.add({"cudaMemcpy2DToArray", "cudaMemcpy2DToArrayAsync"}, copyRowsToArray);
  table.add({"cudaMemcpy2DFromArray", "cudaMemcpy2DFromArrayAsync"}, copyRowsFromArray);
  table.add("cudaMemcpy2DArrayToArray", copyRowsBetweenArrays);
  table.add({"cudaMemcpyToArray", "cudaMemcpyToArrayAsync"}, copyToArray);
  table.add({"cudaMemcpyFromArray", "cudaMemcpyFromArrayAsync"}, copyFromArray);
}

}  // namespace warpstep::vgpu::runtime
