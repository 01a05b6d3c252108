#pragma once

// Arrays and mipmaps of every shape and format, with seeded texels.

#include <cuda_fp16.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>

#include "texture_forms.cuh"

using Bytes = std::vector<unsigned char>;
using Random = std::mt19937;

inline void require(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorName(error));
  std::exit(1);
}

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

struct Shape {
  std::string name;
  cudaExtent extent;
  unsigned flags;

  bool isCube() const { return (flags & cudaArrayCubemap) != 0; }
  bool suits(const Form& form) const {
    return contains(form.text, "." + name + ".") || contains(form.text, "q.");
  }
  cudaExtent texels(unsigned level) const {
    const auto halved = [&](size_t size) { return std::max<size_t>(size >> level, 1); };
    return {halved(extent.width), halved(extent.height),
            name == "3d" ? halved(extent.depth) : std::max<size_t>(extent.depth, 1)};
  }
};

const Shape kShapes[] = {{"2d", {12, 7, 0}, 0},
                         {"1d", {13, 0, 0}, 0},
                         {"3d", {8, 6, 5}, 0},
                         {"a1d", {9, 0, 3}, cudaArrayLayered},
                         {"a2d", {16, 8, 3}, cudaArrayLayered},
                         {"cube", {8, 8, 6}, cudaArrayCubemap},
                         {"acube", {6, 6, 12}, cudaArrayCubemap | cudaArrayLayered}};

struct Format {
  cudaChannelFormatKind kind;
  int bits;
  int channels;

  size_t size() const { return bits / 8 * channels; }
  std::string name() const {
    return "suf"[kind] + std::to_string(bits) + "x" + std::to_string(channels);
  }
  cudaChannelFormatDesc description() const {
    return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 2 ? bits : 0, kind};
  }
};

const Format kFloats = {cudaChannelFormatKindFloat, 32, 4};

inline float between(float low, float high, Random& random) {
  return low + (high - low) * (static_cast<float>(random() % 65536) / 65536);
}

/// Floats are from 0 to 1, so that one bound serves every filter.
inline Bytes texelsOf(const Format& format, size_t count, unsigned seed) {
  Random random(seed);
  Bytes bytes(count * format.size());
  for (size_t at = 0; at < bytes.size(); at += format.bits / 8) {
    const unsigned edges[] = {0, ~0U, 1U << (format.bits - 1), (1U << (format.bits - 1)) - 1};
    const unsigned whole = random() % 4 == 0 ? edges[random() % 4] : random();
    const float single = between(0, 1, random);
    const __half half = __float2half(single);
    const void* value = &whole;
    if (format.kind == cudaChannelFormatKindFloat) {
      value = format.bits == 16 ? static_cast<const void*>(&half) : &single;
    }
    std::memcpy(&bytes[at], value, format.bits / 8);
  }
  return bytes;
}

inline void transfer(cudaArray_t array, const Format& format, cudaExtent texels, Bytes& bytes,
                     cudaMemcpyKind kind) {
  cudaMemcpy3DParms copy{};
  const bool isUpload = kind == cudaMemcpyHostToDevice;
  (isUpload ? copy.dstArray : copy.srcArray) = array;
  (isUpload ? copy.srcPtr : copy.dstPtr) =
      make_cudaPitchedPtr(bytes.data(), texels.width * format.size(), texels.width, texels.height);
  copy.extent = texels;
  copy.kind = kind;
  require(cudaMemcpy3D(&copy));
}

inline Bytes fill(cudaArray_t array, const Shape& shape, const Format& format, unsigned level = 0) {
  const cudaExtent texels = shape.texels(level);
  Bytes bytes = texelsOf(format, texels.width * texels.height * texels.depth, level + 1);
  transfer(array, format, texels, bytes, cudaMemcpyHostToDevice);
  return bytes;
}

inline cudaResourceDesc arrayOf(const Shape& shape, const Format& format, unsigned flags = 0) {
  cudaResourceDesc resource{};
  const cudaChannelFormatDesc description = format.description();
  require(cudaMalloc3DArray(&resource.res.array.array, &description, shape.extent,
                            shape.flags | flags));
  fill(resource.res.array.array, shape, format);
  return resource;
}

inline cudaResourceDesc mipmapOf(const Shape& shape) {
  constexpr unsigned kLevels = 3;
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  const cudaChannelFormatDesc description = kFloats.description();
  require(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &description, shape.extent, kLevels,
                                   shape.flags));
  for (unsigned level = 0; level < kLevels; ++level) {
    cudaArray_t array = nullptr;
    require(cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, level));
    fill(array, shape, kFloats, level);
  }
  return resource;
}

template <typename Value>
Value* onDevice(const std::vector<Value>& values) {
  Value* pointer = nullptr;
  require(cudaMalloc(&pointer, values.size() * sizeof(Value)));
  require(cudaMemcpy(pointer, values.data(), values.size() * sizeof(Value), cudaMemcpyDefault));
  return pointer;
}
