// Kernels whose control flow covers what a debugger steps through.
#include <cooperative_groups.h>

#include <cassert>
#include <cstdio>

#include "helpers.cuh"

template <typename T>
struct Matrix {
  T* cells;
  int side;

  __device__ T& at(int row, int column) {  // AT_SIGNATURE
    return cells[row * side + column];     // AT
  }
};

namespace maths {
__device__ int factorial(int n) {
  if (n <= 1) {  // FACTORIAL
    return 1;    // BASE
  }
  const int below = factorial(n - 1);  // RECURSE
  return n * below;                    // PRODUCT
}
}  // namespace maths

__device__ __forceinline__ int twice(int value) {
  const int doubled = value * 2;  // TWICE
  return doubled;                 // TWICE_RETURN
}

__device__ __forceinline__ int fourTimes(int value) {
  const int half = twice(value);  // FOUR
  return twice(half);             // FOUR_RETURN
}
// BETWEEN

template <typename T>
__global__ void fill(T* out,  // FILL_SIGNATURE
                     int side) {
  // FILL_COMMENT

  Matrix<T> matrix = {out, side};   // FILL
  matrix.at(0, threadIdx.x) = side;  // CALL
  out[threadIdx.x] += 1;            // AFTER_CALL
}
template __global__ void fill<int>(int*, int);
template __global__ void fill<float>(float*, int);

__global__ void loops(int* out) {
  int sum = 0;                   // LOOPS
  for (int i = 0; i < 4; ++i) {  // FOR
    if (i == 1) {                // IF_ONE
      continue;                  // CONTINUE
    }
    if (i == 2) {  // IF_TWO
      break;       // BREAK
    }
    sum += i + 5;  // BODY
  }
  while (sum < 7) {  // WHILE
    ++sum;           // WHILE_BODY
  }
  for (int k = 0; k < 3; ++k) sum += k;  // ONE_LINE
  switch (sum) {                         // SWITCH
    case 1:
      sum = 0;
      break;
    case 10:
      sum = 20;  // CASE
      break;     // CASE_BREAK
    default:
      sum = -1;
  }
  out[threadIdx.x] = sum;  // STORE
}  // LOOPS_END

__global__ void branches(int* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;  // BRANCHES
  if (i >= count) return;                               // GUARD
  if (i % 2 == 0) {                                     // PARITY
    out[i] = 2;                                         // EVEN
  } else {
    out[i] = 1;  // ODD
  }
  out[i] += i;  // JOINED
}  // BRANCHES_END

__global__ void calls(int* out) {
  int result = maths::factorial(3);               // CALLS
  result += fourTimes(threadIdx.x + 1);           // INLINED
  atomicAdd(out, result);                         // ATOMIC
  result += __shfl_sync(0xffffffff, result, 0);   // SHUFFLE
  result += sqrtf(result) + min(result, 3);       // ROOT
  if (result < 0) printf("result %d\n", result);  // PRINT
  out[1 + threadIdx.x] = result;                  // CALLS_STORE
}  // CALLS_END

__global__ void faults(int* out, int* missing) {
  const int i = threadIdx.x;
  out[i] = i;                   // BEFORE_FAULT
  if (i == 37) missing[i] = 1;  // FAULT
  __syncthreads();              // FAULT_BARRIER
  out[i] = 0;
}

__global__ void spins(volatile int* flag) {
  while (*flag == 0) {  // SPIN
  }
}

__global__ void ranges(int* out) {
  const int steps[2] = {3, 300};  // RANGES
  for (const int step : steps) {  // RANGE_FOR
    out[threadIdx.x] +=           // SPLIT
        clampToByte(step);        // SPLIT_CALL
  }
  int turns = 0;         // TURNS
  do {                   // DO
    ++turns;             // DO_BODY
  } while (turns < 2);   // DO_WHILE
  out[threadIdx.x] += turns;  // RANGES_STORE
}  // RANGES_END

__global__ void groups(int* out) {
  const auto block = cooperative_groups::this_thread_block();  // GROUPS
  out[block.thread_rank()] = 7;                                // GROUP_STORE
  block.sync();                                                // GROUP_SYNC
  assert(out[63 - block.thread_rank()] == 7);                  // GROUP_ASSERT
}

__global__ void adds(int* missing) {
  atomicAdd(missing, 1);  // BAD_ATOMIC
}

int hostOnly() {
  return 1;  // HOST
}
