// Shows what it was given and does as its first argument says, for the tests of the protocol.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

typedef double Real;

struct Point {
  int x;
  int y;
};

__global__ void branch(const float* input, float* output) {
  __shared__ float tile[4][10];
  int i = threadIdx.x;
  tile[i / 10][i % 10] = input[i];
  __syncthreads();
  if (i % 2 == 0) {
    float doubled = 2 * tile[i / 10][i % 10];
    output[i] = doubled;  // EVEN
  }
  __syncthreads();
}

int arrays() {
  std::vector<float> floats(40);
  for (int i = 0; i < 40; ++i) floats[i] = i + 0.5f;
  floats[7] = NAN;
  floats[9] = -INFINITY;
  __half halves[2] = {__float2half(0.1f), __float2half(-2048)};
  __nv_bfloat16 brains[2] = {__float2bfloat16(1.5f), __float2bfloat16(-3)};
  Real reals[2][3] = {{1, 2, 3}, {4, 5, 6.25}};
  int squares[300];
  for (int i = 0; i < 300; ++i) squares[i] = i * i;
  Point corner = {3, 4};
  float *input, *output;
  cudaMalloc(&input, 40 * sizeof(float));
  cudaMalloc(&output, 40 * sizeof(float));
  cudaMemcpy(input, floats.data(), 40 * sizeof(float), cudaMemcpyHostToDevice);
  branch<<<1, 40>>>(input, output);  // LAUNCH
  cudaDeviceSynchronize();
  std::printf("corner %d %d\n", corner.x, corner.y);
  return squares[0] + int(reals[0][0] - 1) + int(float(halves[0])) + int(float(brains[0]) - 1);
}

void spin() {
  std::puts("spinning");
  for (long turn = 0;; ++turn) {
    usleep(1000);  // SPIN
  }
}

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";  // MAIN
  if (mode == "arrays") return arrays();
  if (mode == "spin") spin();
  for (int i = 1; i < argc; ++i) std::printf("argument [%s]\n", argv[i]);
  for (const char* name : {"FIRST", "SECOND", "HOME"}) {
    std::printf("%s [%s]\n", name, std::getenv(name) ? std::getenv(name) : "unset");
  }
  char text[4096];
  std::printf("folder [%s]\n", getcwd(text, sizeof text));
  std::printf("input [%s]\n", std::scanf("%99s", text) == 1 ? text : "none");
  std::fputs("caf\xe9\n", stderr);
  return 3;
}
