// Like language.cu, for the toolkit's device libraries. The launches are cooperative.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cassert>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>
#include <cuda/barrier>

#define CHECK extern "C" __global__ void

namespace cg = cooperative_groups;

CHECK groups(int* memory, int) {
  const cg::grid_group grid = cg::this_grid();
  memory[grid.thread_rank()] = grid.thread_rank();
  grid.sync();
  assert(memory[191 - grid.thread_rank()] == 191 - grid.thread_rank());

  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  assert(cg::reduce(tile, static_cast<int>(threadIdx.x), cg::plus<int>()) == threadIdx.x / 8 * 64 + 28);
  if (threadIdx.x % 4 == 1) {
    const cg::coalesced_group some = cg::coalesced_threads();
    assert(some.size() == 8 && some.shfl(threadIdx.x % 32, 2) == 9);
  }
}

CHECK blockAlgorithms(int*, int) {
  using Sort = cub::BlockRadixSort<int, 64, 2>;
  using Scan = cub::BlockScan<int, 64>;
  __shared__ Sort::TempStorage sorting;
  __shared__ Scan::TempStorage scanning;
  const int t = threadIdx.x;
  int keys[2] = {t * 74 % 128 - 64, (t * 74 + 37) % 128 - 64};
  Sort(sorting).Sort(keys);
  assert(keys[0] == 2 * t - 64 && keys[1] == 2 * t - 63);
  int before;
  Scan(scanning).ExclusiveSum(t, before);
  assert(before == t * (t - 1) / 2);
}

CHECK asynchronous(int* memory, int) {
  __shared__ alignas(16) int staged[64];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const cg::thread_block block = cg::this_thread_block();
  const int t = threadIdx.x;
  int* own = memory + 64 * blockIdx.x;
  own[t] = t + 1;
  if (t == 0) init(&barrier, 64);
  block.sync();
  cuda::memcpy_async(block, staged, own, cuda::aligned_size_t<16>(sizeof staged), barrier);
  barrier.arrive_and_wait();
  assert(staged[63 - t] == 64 - t);
  barrier.arrive_and_wait();
  __pipeline_memcpy_async(&staged[t], &own[63 - t], 4, t % 2 * 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  assert(staged[t] == (t % 2 ? 0 : 64 - t));

  cuda::atomic_ref<int, cuda::thread_scope_device> arrived(memory[1000]);
  arrived.fetch_add(1, cuda::memory_order_release);
  while (arrived.load(cuda::memory_order_acquire) < 192) {
  }
}

CHECK halves(int*, int zero) {
  const __half2 pair = __floats2half2_rn(1.5f + zero, -2);
  const float2 result = __half22float2(__hfma2(pair, pair, pair) / __float2half2_rn(2));
  assert(result.x == 1.875f && result.y == 1 && __hisinf(__float2half(70000.0f + zero)));
  assert(__half2float(hexp(__int2half_rn(1 + zero))) == 2.71875f && __hlt(pair.y, pair.x));
  const __nv_bfloat16 third = __float2bfloat16(1.0f + zero) / __float2bfloat16(3);
  assert(__bfloat162float(third) == 0.333984375f && __vaddus4(0xf0100180 + zero, 0x20200180) == 0xff3002ff);
}

template <int M, int N, typename Input, typename Sum, typename LayoutA, typename LayoutB>
__device__ void multiplyTiles() {
  using namespace nvcuda::wmma;
  constexpr bool kRowsA = cuda::std::is_same_v<LayoutA, row_major>;
  constexpr bool kRowsB = cuda::std::is_same_v<LayoutB, row_major>;
  __shared__ alignas(32) Input a[32 * 32], b[32 * 32];
  __shared__ alignas(32) Sum c[32 * 32];
  for (int i = threadIdx.x; i < 32 * 32; i += 32) {
    a[i] = static_cast<Input>(i % 7 - 3);
    b[i] = static_cast<Input>(i % 5);
  }
  __syncwarp();
  fragment<matrix_a, M, N, 16, Input, LayoutA> left;
  fragment<matrix_b, M, N, 16, Input, LayoutB> right;
  fragment<accumulator, M, N, 16, Sum> sum;
  fill_fragment(sum, 1);
  load_matrix_sync(left, a, 32);
  load_matrix_sync(right, b, 32);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(c, sum, 32, kRowsA ? mem_col_major : mem_row_major);
  __syncwarp();
  for (int i = threadIdx.x; i < M * N; i += 32) {
    const int row = i / N, column = i % N;
    int wanted = 1;
    for (int k = 0; k < 16; ++k) {
      wanted += ((kRowsA ? row * 32 + k : k * 32 + row) % 7 - 3) * ((kRowsB ? k * 32 + column : column * 32 + k) % 5);
    }
    assert(static_cast<int>(c[kRowsA ? column * 32 + row : row * 32 + column]) == wanted);
  }
}

CHECK tensors(int*, int) {
  using namespace nvcuda::wmma;
  if (threadIdx.x >= 32) return;
  multiplyTiles<16, 16, __half, float, row_major, col_major>();
  multiplyTiles<32, 8, __half, __half, col_major, row_major>();
  multiplyTiles<8, 32, signed char, int, row_major, row_major>();
}

// `plane` has 4 × 2 floats, 10 * y + x, is filtered and has a border of -1. `bytes` has 0, 51 and
// 255, which it wraps and normalises.
CHECK textures(cudaTextureObject_t plane, cudaTextureObject_t bytes) {
  assert(tex2D<float>(plane, 2.5f, 1.5f) == 12 && tex2D<float>(plane, 1.75f, 1) == 6.25f);
  assert(tex2D<float>(plane, 9, 0.5f) == -1 && tex2Dgather<float4>(plane, 1, 1).y == 11);
  assert(tex1D<float>(bytes, 1.5f) == 0.2f && tex1D<float>(bytes, -0.1f) == 1);
  assert(tex1Dfetch<float>(bytes, 2) == 1 && tex1Dfetch<float>(bytes, 3) == 0);
  surf2Dwrite(7.0f, plane, 8, 1);
  assert(surf2Dread<float>(plane, 8, 1) == 7 && surf2Dread<float>(plane, 99, 0, cudaBoundaryModeClamp) == 3);
  assert(surf2Dread<float>(plane, 0, 2, cudaBoundaryModeZero) == 0);
}
