// Adds two arrays of five numbers, one GPU thread an element.
#include <cstdio>

__global__ void add(const int* a, const int* b, int* sum) {
  int i = threadIdx.x;
  sum[i] = a[i] + b[i];
}

int main() {
  const int count = 5;
  const int a[count] = {1, 2, 3, 4, 5};
  const int b[count] = {10, 20, 30, 40, 50};
  int sum[count] = {};

  int *deviceA, *deviceB, *deviceSum;
  cudaMalloc(&deviceA, sizeof a);
  cudaMalloc(&deviceB, sizeof b);
  cudaMalloc(&deviceSum, sizeof sum);
  cudaMemcpy(deviceA, a, sizeof a, cudaMemcpyHostToDevice);
  cudaMemcpy(deviceB, b, sizeof b, cudaMemcpyHostToDevice);

  add<<<1, count>>>(deviceA, deviceB, deviceSum);

  cudaMemcpy(sum, deviceSum, sizeof sum, cudaMemcpyDeviceToHost);
  for (int value : sum) std::printf("%d ", value);
  std::printf("\n");
  cudaFree(deviceA);
  cudaFree(deviceB);
  cudaFree(deviceSum);
}
