// What sm_90 adds to CUDA C++, and other rare instructions.
#include <alloca.h>
#include <cooperative_groups.h>

#include <cassert>

#include "scenario.cuh"

namespace cg = cooperative_groups;
using Ints = std::vector<int>;

template <typename... Parameters, typename... Arguments>
cudaError_t launchInClusters(void (*kernel)(Parameters...), unsigned blocks, unsigned size,
                             Arguments... arguments) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {size, 1, 1};
  const cudaLaunchConfig_t configuration{blocks, 64, 16 * sizeof(int), nullptr, &attribute, 1};
  return cudaLaunchKernelEx(&configuration, kernel, arguments...);
}

// Each block of a cluster holds 16 of the bins.
__global__ void countInBins(int* totals) {
  extern __shared__ int bins[];
  const cg::cluster_group cluster = cg::this_cluster();
  if (threadIdx.x < 16) bins[threadIdx.x] = 0;
  cluster.sync();
  const unsigned bin = threadIdx.x * 5 % (16 * cluster.num_blocks());
  atomicAdd(cluster.map_shared_rank(&bins[bin % 16], bin / 16), 1);
  cluster.sync();
  if (threadIdx.x < 16) atomicAdd(&totals[16 * cluster.block_rank() + threadIdx.x], bins[threadIdx.x]);
}

// Passes values round a ring of four blocks, through shared and through global memory.
__global__ void __cluster_dims__(2, 2, 1) passRound(int* slots) {
  __shared__ int inbox;
  const cg::cluster_group cluster = cg::this_cluster();
  const unsigned rank = cluster.block_rank();
  assert(rank == blockIdx.x % 2 + blockIdx.y % 2 * 2 && __clusterIdx().y == blockIdx.y / 2);
  int* own = slots + 4 * cg::this_grid().cluster_rank();
  int* next = cluster.map_shared_rank(&inbox, (rank + 1) % 4);
  assert(cluster.query_shared_rank(next) == (rank + 1) % 4);
  int value = rank;
  for (int round = 0; round < 9; ++round) {
    cluster.sync();
    if (threadIdx.x == 40) *next = value, own[rank] = value;
    cluster.sync();
    value = inbox;
    assert(value == own[(rank + 3) % 4]);
  }
  assert(value == (rank + 3) % 4);
}

void clusters() {
  for (const unsigned size : {1, 2, 4}) {
    int* totals = onDevice(Ints(16 * size));
    OK(launchInClusters(countInBins, 40, size, totals));
    EXPECT(onHost(totals, 16 * size) == Ints(16 * size, 160 / size));
    OK(cudaFree(totals));
  }
  int* slots = onDevice(Ints(24));
  passRound<<<dim3(6, 4), 64>>>(slots);
  OK(cudaFree(slots));
}

__global__ void __cluster_dims__(2, 1, 1) readTooLate(int* out) {
  __shared__ int value;
  value = 1;
  cg::this_cluster().sync();
  *out = *cg::this_cluster().map_shared_rank(&value, 1 - blockIdx.x);  // TOO LATE
}

void endedBlock() {
  readTooLate<<<2, 1>>>(onDevice(Ints(1)));
  cudaDeviceSynchronize();
}

struct alignas(16) Pair {
  long long count, sum;
};

__constant__ int table[2] = {1, 2};

__device__ __noinline__ int sumOfSquares(int count) {
  int* squares = static_cast<int*>(alloca(count * sizeof(int)));
  for (int i = 0; i < count; ++i) squares[i] = i * i;
  const int rest = count > 1 ? sumOfSquares(count - 1) : 0;
  return rest + squares[count - 1];
}

__global__ void useRareInstructions(Pair* pairs, int zero) {
  Pair seen{}, expected;
  do {
    expected = seen;
    seen = atomicCAS(pairs, expected, Pair{expected.count + 1, expected.sum + threadIdx.x});
  } while (seen.count != expected.count);
  if (blockIdx.x + threadIdx.x == 0) assert(atomicExch(pairs + 1, Pair{3, 4}).sum == 2);

  const int count = threadIdx.x % 4 + 1;
  assert(sumOfSquares(count) == (count - 1) * count * (2 * count - 1) / 6);
  const void* pointers[] = {table, pairs};
  assert(__isConstant(pointers[zero]) && !__isConstant(pointers[zero + 1]));
}

void rareInstructions() {
  Pair* pairs = onDevice(std::vector<Pair>{{0, 0}, {1, 2}});
  useRareInstructions<<<3, 40>>>(pairs, 0);
  const std::vector<Pair> results = onHost(pairs, 2);
  EXPECT(results[0].count == 120 && results[0].sum == 3 * 780 && results[1].sum == 4);
  OK(cudaFree(pairs));
}

int main(int argc, char** argv) {
  return runScenario(argc, argv,
                     {{"clusters", clusters}, {"endedBlock", endedBlock},
                      {"rareInstructions", rareInstructions}});
}
