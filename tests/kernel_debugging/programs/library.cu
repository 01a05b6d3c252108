// With linked.cu and -rdc: a functor of the user's that Thrust calls.
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>

extern __device__ int offset;
__device__ int shifted(int value);

struct Shift {
  __device__ void operator()(int& cell) const {
    cell = shifted(threadIdx.x);  // FUNCTOR
  }
};

__global__ void shiftAll(int* cells) {
  thrust::for_each(thrust::seq, cells, cells + 2, Shift{});  // FOR_EACH
  cells[2] = offset;                                         // AFTER_FOR_EACH
}
