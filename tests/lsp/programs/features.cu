#include <cuda_runtime.h>

__host__ __device__ int twice(int value) {
#ifdef __CUDA_ARCH__
  return __popc(value) + value;
#else
  return 2 * value;
#endif
}

__global__ void sum(float* values) {
  __shared__ float tile[64];
  tile[threadIdx.x] = __fmaf_rn(values[0], 2, twice(1));
  __syncthreads();  // No __sync here.
  values[threadIdx.x] = __shfl_down_sync(~0u, tile[63 - threadIdx.x], 1);
}

int main() {
  float* device;
  cudaMalloc(&device, 64 * sizeof(float));
  sum<<<dim3(1, 1), 64>>>(device);
  sum << <1, 64>> > (device);
}
