// One thread's index is so far out that an H100 under cuda-gdb calls its store an illegal
// instruction.

__global__ void scatter(float* out) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  int to = at == 125 ? 1 << 29 : at;
  out[to] = at;
}

int main() {
  float* out = nullptr;
  cudaMalloc(&out, 256 * sizeof(float));
  scatter<<<4, 64>>>(out);
  return cudaDeviceSynchronize() != cudaSuccess;
}
