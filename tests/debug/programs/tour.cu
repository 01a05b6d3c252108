// One of each thing that the debugger's rules mention: repeated launches, a loop, a rare branch,
// a function for both sides, and variables in every space.
#include <cstdio>

struct Point {
  float x, y;
};

struct Shape {
  Point corners[2];
  int id;
};

__constant__ int scale = 3;
__device__ int launches;

__host__ __device__ int square(int value) {
  return value * value;  // BOTH_SIDES
}

__device__ int triangle(int count) {
  int total = 0;  // TRIANGLE
  for (int turn = 1; turn <= count; ++turn) {
    total += turn;  // LOOP
  }
  return total;
}

__global__ void walk(int* out, Shape shape, int round) {
  __shared__ int staged[64];
  int at = blockIdx.x * blockDim.x + threadIdx.x;  // FIRST
  int pair[2] = {at, round};
  staged[threadIdx.x] = at * scale;
  __syncthreads();
  int sum = triangle(3);  // CALL
  if (at == 200) {        // BRANCH
    launches += 1;        // RARE
  }
  if (at % 2 == 1) {
    sum += square(pair[1]);  // ODD
  }
  out[at] = sum + staged[63 - threadIdx.x] + shape.id;  // STORE
}

int main() {
  int* out;  // MAIN
  cudaMalloc(&out, 256 * sizeof(int));
  Shape shape{{{1.5f, 2}, {3, 4}}, square(3)};  // SHAPE
  for (int round = 0; round < 2; ++round) {
    walk<<<4, 64>>>(out, shape, round);  // LAUNCH
    cudaDeviceSynchronize();             // AFTER
  }
  int last = 0;
  cudaMemcpy(&last, out + 255, sizeof last, cudaMemcpyDeviceToHost);
  std::printf("last %d\n", last);  // PRINT
  cudaFree(out);
}
