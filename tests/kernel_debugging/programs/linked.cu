// The other half of library.cu.
__device__ int offset = 40;
static __device__ int calls = 0;

__device__ int shifted(int value) {
  ++calls;
  return value + offset;
}
