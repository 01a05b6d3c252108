// Textures and surfaces over each kind of resource.
#include "scenario.cuh"

using Floats = std::vector<float>;

__global__ void fetch(cudaTextureObject_t texture, float* out) {
  out[threadIdx.x] = tex1Dfetch<float>(texture, threadIdx.x);
}
__global__ void sample(cudaTextureObject_t texture, const float3* at, float* out) {
  const float3 point = at[threadIdx.x];
  out[threadIdx.x] = tex2DLod<float>(texture, point.x, point.y, point.z);
}
__global__ void sampleLayer(cudaTextureObject_t texture, float* out) {
  out[threadIdx.x] = tex2DLayered<float>(texture, 1.5f, 0.5f, threadIdx.x);
}
__global__ void paint(cudaSurfaceObject_t surface, float base) {
  surf2Dwrite(base + threadIdx.y * 10 + threadIdx.x, surface, threadIdx.x * 4, threadIdx.y);
}

const cudaChannelFormatDesc kFloat = {32, 0, 0, 0, cudaChannelFormatKindFloat};

cudaResourceDesc resourceOf(cudaArray_t array) {
  cudaResourceDesc resource{};
  resource.res.array.array = array;
  return resource;
}

cudaTextureObject_t textureOf(const cudaResourceDesc& resource, const cudaTextureDesc& sampling) {
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  return texture;
}

Floats samplesOf(cudaTextureObject_t texture, const std::vector<float3>& points) {
  float* out = onDevice(Floats(points.size()));
  sample<<<1, points.size()>>>(texture, onDevice(points), out);
  const Floats samples = onHost(out, points.size());
  OK(cudaDestroyTextureObject(texture));
  return samples;
}

void paintArray(cudaArray_t array, unsigned side, float base) {
  const cudaResourceDesc resource = resourceOf(array);
  cudaSurfaceObject_t surface = 0;
  OK(cudaCreateSurfaceObject(&surface, &resource));
  paint<<<1, dim3(side, side)>>>(surface, base);
  OK(cudaDeviceSynchronize());
  OK(cudaDestroySurfaceObject(surface));
}

void memory() {
  cudaResourceDesc linear{cudaResourceTypeLinear};
  linear.res.linear = {onDevice<unsigned char>({255, 0, 255}), cudaCreateChannelDesc<uchar1>(), 3};
  cudaTextureDesc normalised{};
  normalised.readMode = cudaReadModeNormalizedFloat;
  float* out = onDevice(Floats(4, 9));
  fetch<<<1, 4>>>(textureOf(linear, normalised), out);
  EXPECT(onHost(out, 4) == Floats({1, 0, 1, 0}));

  Floats rows(16);
  rows[1] = 5;
  rows[8] = 7;
  cudaResourceDesc pitched{cudaResourceTypePitch2D};
  pitched.res.pitch2D = {onDevice(rows), kFloat, 2, 2, 32};
  const cudaTextureDesc border{{cudaAddressModeBorder, cudaAddressModeClamp}};
  EXPECT(samplesOf(textureOf(pitched, border), {{1, 0}, {0, 9}, {2, 0}}) == Floats({5, 7, 0}));
}

void arrays() {
  cudaArray_t array = nullptr;
  OK(cudaMallocArray(&array, &kFloat, 2, 2, cudaArraySurfaceLoadStore));
  paintArray(array, 2, 0);
  Floats painted(4);
  OK(cudaMemcpy2DFromArray(painted.data(), 8, array, 0, 0, 8, 2, cudaMemcpyDeviceToHost));
  EXPECT(painted == Floats({0, 1, 10, 11}));
  cudaTextureDesc smooth{};
  smooth.filterMode = cudaFilterModeLinear;
  smooth.normalizedCoords = 1;
  EXPECT(samplesOf(textureOf(resourceOf(array), smooth), {{0.5f, 0.5f}, {1.75f, 0.25f}}) ==
         Floats({5.5f, 1}));

  OK(cudaMalloc3DArray(&array, &kFloat, make_cudaExtent(2, 1, 2), cudaArrayLayered));
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(painted.data(), 8, 2, 1);
  copy.dstArray = array;
  copy.extent = make_cudaExtent(2, 1, 2);
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
  float* out = onDevice(Floats(2));
  sampleLayer<<<1, 2>>>(textureOf(resourceOf(array), {}), out);
  EXPECT(onHost(out, 2) == Floats({1, 11}));
}

void mipmaps() {
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  cudaMipmappedArray_t& mipmap = resource.res.mipmap.mipmap;
  OK(cudaMallocMipmappedArray(&mipmap, &kFloat, make_cudaExtent(4, 4, 0), 2,
                              cudaArraySurfaceLoadStore));
  for (unsigned level = 0; level < 2; ++level) {
    cudaArray_t array = nullptr;
    OK(cudaGetMipmappedArrayLevel(&array, mipmap, level));
    paintArray(array, 4 >> level, 100.0f * level);
  }
  cudaTextureDesc sampling{};
  sampling.normalizedCoords = 1;
  sampling.maxMipmapLevelClamp = 1;
  EXPECT(samplesOf(textureOf(resource, sampling), {{0.9f, 0.9f, 0}, {0.9f, 0.9f, 1}}) ==
         Floats({33, 111}));
  OK(cudaFreeMipmappedArray(mipmap));
}

void seamless() {
  cudaTextureDesc sampling{};
  sampling.seamlessCubemap = 1;
  cudaArray_t array = nullptr;
  OK(cudaMallocArray(&array, &kFloat, 2, 2));
  textureOf(resourceOf(array), sampling);
  std::puts("a plane has no seams");
  std::fflush(stdout);
  OK(cudaMalloc3DArray(&array, &kFloat, make_cudaExtent(2, 2, 6), cudaArrayCubemap));
  textureOf(resourceOf(array), sampling);
}

int main(int argc, char** argv) {
  return runScenario(argc, argv,
                     {{"memory", memory}, {"arrays", arrays}, {"mipmaps", mipmaps}, {"seamless", seamless}});
}
