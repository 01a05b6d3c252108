// Prints the answers to wrong clusters, and to wrong calls in kernels. launch_errors.txt holds a
// real GPU's.
#include "show.cuh"

__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void __cluster_dims__(2, 1, 1) paired() {}
__global__ void store(int* target) { *target = 1; }

cudaError_t inClusters(void (*kernel)(), dim3 grid, dim3 size) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {size.x, size.y, size.z};
  const cudaLaunchConfig_t configuration{grid, 32, 0, nullptr, &attribute, 1};
  return cudaLaunchKernelEx(&configuration, kernel);
}

void clusters() {
  SHOW(inClusters(nothing, 8, 8));
  SHOW(inClusters(nothing, 6, 3));
  SHOW(inClusters(nothing, 5, 2));
  SHOW(inClusters(nothing, 2, 4));
  SHOW(inClusters(nothing, 4, dim3(2, 2)));
  SHOW(inClusters(nothing, 4, 0));
  SHOW(inClusters(nothing, 4, dim3(0, 0, 0)));
  SHOW(inClusters(nothing, 16, 16));
  SHOW(inClusters(nothing, dim3(4, 4), dim3(4, 4)));
  SHOW(inClusters(paired, 4, 2));
  SHOW(inClusters(paired, 4, 4));
  SHOW(inClusters(paired, 4, 1));
  SHOW(cudaGetLastError());
  SHOW_LAUNCH(paired<<<3, 1>>>());
  SHOW_LAUNCH(paired<<<4, 1>>>());
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  SHOW(inClusters(nothing, 16, 16));
  SHOW(inClusters(nothing, 32, 32));
  SHOW(cudaDeviceSynchronize());
  cudaGetLastError();
}

__global__ void launchWrongly() {
  SHOW_LAUNCH(nothing<<<1, 1>>>());
  SHOW_LAUNCH(nothing<<<1, 1025>>>());
  SHOW_LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
  SHOW_LAUNCH(nothing<<<0, 1>>>());
  SHOW_LAUNCH(nothing<<<1, 0>>>());
  SHOW_LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
  SHOW_LAUNCH(nothing<<<1, 1, 49152>>>());
  SHOW_LAUNCH(nothing<<<1, 1, 49153>>>());
  SHOW_LAUNCH(bounded<<<1, 65>>>());
  SHOW(cudaPeekAtLastError());
}

__global__ void callWrongly() {
  void* pointer;
  cudaStream_t stream;
  cudaEvent_t event;
  SHOW(cudaMalloc(&pointer, size_t{1} << 40));
  SHOW(cudaGetLastError());
  SHOW(cudaFree(nullptr));
  SHOW(cudaStreamCreateWithFlags(&stream, cudaStreamDefault));
  SHOW(cudaGetLastError());
  SHOW(cudaEventCreateWithFlags(&event, cudaEventDefault));
  SHOW(cudaGetLastError());
}

__global__ void launchAFault() {
  store<<<1, 1>>>(nullptr);
}

int main() {
  clusters();
  launchWrongly<<<1, 1>>>();
  SHOW(cudaDeviceSynchronize());
  callWrongly<<<1, 1>>>();
  SHOW(cudaDeviceSynchronize());
  launchAFault<<<1, 1>>>();
  SHOW(cudaDeviceSynchronize());
}
