#include "lsp/cuda/builtins.h"

#include <algorithm>

#include "base/text.h"

namespace warpstep::lsp {
namespace {

constexpr Builtin kBuiltins[] = {
    {"const uint3 threadIdx",
     "This thread's position in its block, from 0 to `blockDim` - 1 in each of x, y and z."},
    {"const uint3 blockIdx",
     "This block's position in the grid, from 0 to `gridDim` - 1 in each of x, y and z."},
    {"const dim3 blockDim", "How many threads each block has: the second argument of `<<<…>>>`."},
    {"const dim3 gridDim", "How many blocks the launch has: the first argument of `<<<…>>>`."},
    {"const int warpSize", "The number of threads in a warp: 32."},
    {"__global__",
     "Makes the function a kernel: it runs on the GPU, once for each thread of a `<<<…>>>` launch, "
     "and returns `void`."},
    {"__device__",
     "A function that runs on the GPU and is called from there, or a variable in the GPU's global "
     "memory."},
    {"__host__", "A function that runs on the CPU. Beside `__device__`, it is compiled for both."},
    {"__shared__",
     "One copy for each block, in fast on-chip memory. It starts uninitialised; put "
     "`__syncthreads()` between one thread's write and another's read."},
    {"__constant__",
     "In 64 KiB of memory that kernels can only read, fastest when a warp reads one address. The "
     "host fills it with `cudaMemcpyToSymbol`."},
    {"__managed__",
     "A variable that both the host and kernels use directly. Synchronise before the host touches "
     "it."},
    {"__restrict__",
     "Promises that no other pointer reaches the same memory, so that loads may be cached and "
     "reordered."},
    {"__forceinline__", "Makes the compiler inline the function."},
    {"__noinline__", "Asks the compiler not to inline the function."},
    {"__launch_bounds__",
     "`(threads, blocks)`: the largest block that the kernel is launched with, and optionally how "
     "many blocks should fit a multiprocessor. The compiler limits registers to suit."},
    {"__grid_constant__",
     "A `const` kernel parameter whose address can be taken without a copy for each thread."},
    {"__cluster_dims__",
     "`(x, y, z)`: groups the kernel's blocks into clusters that can reach each other's shared "
     "memory. Needs sm_90."},
    {"void __syncthreads()",
     "A barrier: waits until every thread of the block has arrived, and makes their earlier writes "
     "visible to each other. In a branch, all threads of the block must take the same way."},
    {"int __syncthreads_count(int predicate)",
     "A block-wide barrier that returns how many threads passed a non-zero `predicate`."},
    {"int __syncthreads_and(int predicate)",
     "A block-wide barrier that returns non-zero if `predicate` is non-zero in every thread."},
    {"int __syncthreads_or(int predicate)",
     "A block-wide barrier that returns non-zero if `predicate` is non-zero in any thread."},
    {"void __syncwarp(unsigned mask = 0xffffffff)",
     "Waits for the warp's lanes in `mask`, and orders their memory accesses."},
    {"void __threadfence()",
     "Every thread of the GPU sees this thread's earlier writes before its later ones. It waits "
     "for no other thread."},
    {"void __threadfence_block()", "As `__threadfence`, for the threads of this block alone."},
    {"void __threadfence_system()", "As `__threadfence`, for the host and other GPUs too."},
    {"T __shfl_sync(unsigned mask, T value, int sourceLane, int width = warpSize)",
     "Returns `value` as lane `sourceLane` has it. Every lane in `mask` must make the call."},
    {"T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize)",
     "Returns `value` from the lane `delta` below; the lowest lanes get their own. Every lane in "
     "`mask` must make the call."},
    {"T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize)",
     "Returns `value` from the lane `delta` above; the highest lanes get their own. Every lane in "
     "`mask` must make the call."},
    {"T __shfl_xor_sync(unsigned mask, T value, int laneMask, int width = warpSize)",
     "Returns `value` from the lane whose number is this one's XOR `laneMask`. Every lane in "
     "`mask` must make the call."},
    {"unsigned __ballot_sync(unsigned mask, int predicate)",
     "Returns a bit for each lane in `mask`, set where its `predicate` is non-zero."},
    {"int __all_sync(unsigned mask, int predicate)",
     "Non-zero if `predicate` is non-zero in every lane in `mask`."},
    {"int __any_sync(unsigned mask, int predicate)",
     "Non-zero if `predicate` is non-zero in any lane in `mask`."},
    {"unsigned __activemask()",
     "The lanes that happen to run together at this moment. It does not tell which lanes took a "
     "branch: use `__ballot_sync` before the branch for that."},
    {"unsigned __match_any_sync(unsigned mask, T value)",
     "The lanes in `mask` that have the same `value` as this one."},
    {"unsigned __match_all_sync(unsigned mask, T value, int* allSame)",
     "Returns `mask` if all its lanes have the same `value`, and else 0."},
    {"T __reduce_add_sync(unsigned mask, T value)",
     "The sum of an integer over the lanes in `mask`. Needs sm_80."},
    {"T __reduce_min_sync(unsigned mask, T value)",
     "The least of an integer over the lanes in `mask`. Needs sm_80."},
    {"T __reduce_max_sync(unsigned mask, T value)",
     "The greatest of an integer over the lanes in `mask`. Needs sm_80."},
    {"unsigned __reduce_and_sync(unsigned mask, unsigned value)",
     "The bitwise AND over the lanes in `mask`. Needs sm_80."},
    {"unsigned __reduce_or_sync(unsigned mask, unsigned value)",
     "The bitwise OR over the lanes in `mask`. Needs sm_80."},
    {"unsigned __reduce_xor_sync(unsigned mask, unsigned value)",
     "The bitwise XOR over the lanes in `mask`. Needs sm_80."},
    {"T atomicAdd(T* address, T value)",
     "Adds `value` in one indivisible step, and returns the old content. The order of the threads "
     "varies, so a floating-point sum may differ between runs."},
    {"T atomicSub(T* address, T value)",
     "Subtracts `value` in one indivisible step, and returns the old content."},
    {"T atomicExch(T* address, T value)",
     "Stores `value` in one indivisible step, and returns the old content."},
    {"T atomicMin(T* address, T value)",
     "Keeps the lesser integer in one indivisible step, and returns the old content."},
    {"T atomicMax(T* address, T value)",
     "Keeps the greater integer in one indivisible step, and returns the old content."},
    {"unsigned atomicInc(unsigned* address, unsigned limit)",
     "Adds 1, or stores 0 if the content has reached `limit`. Returns the old content."},
    {"unsigned atomicDec(unsigned* address, unsigned limit)",
     "Subtracts 1, or stores `limit` if the content is 0 or above `limit`. Returns the old "
     "content."},
    {"T atomicCAS(T* address, T expected, T value)",
     "Stores `value` only if the content equals `expected`, in one indivisible step. Returns the "
     "old content."},
    {"T atomicAnd(T* address, T value)",
     "A bitwise AND in one indivisible step. Returns the old content."},
    {"T atomicOr(T* address, T value)",
     "A bitwise OR in one indivisible step. Returns the old content."},
    {"T atomicXor(T* address, T value)",
     "A bitwise XOR in one indivisible step. Returns the old content."},
    {"T __ldg(const T* address)",
     "Loads through the read-only cache. Nothing may write that memory while the kernel runs."},
    {"T __ldcg(const T* address)", "Loads, caching in L2 but not in L1."},
    {"T __ldcs(const T* address)", "Loads data that is used once, and may leave the caches first."},
    {"void __stcg(T* address, T value)", "Stores, caching in L2 but not in L1."},
    {"void __stcs(T* address, T value)",
     "Stores data that will not be read soon, and may leave the caches first."},
    {"int __popc(unsigned x)", "The number of bits that are set."},
    {"int __popcll(unsigned long long x)", "The number of bits that are set, of 64."},
    {"int __clz(int x)", "The number of zero bits above the highest set one; 32 for 0."},
    {"int __ffs(int x)", "The position of the lowest set bit, counting from 1; 0 for 0."},
    {"unsigned __brev(unsigned x)", "The bits in reverse order."},
    {"float __fdividef(float x, float y)",
     "A fast, approximate `x / y`. It gives 0 where `y` is beyond 2^126."},
    {"float __expf(float x)", "A fast `expf`, whose error grows with the size of `x`."},
    {"float __logf(float x)", "A fast, approximate `logf`."},
    {"float __sinf(float x)", "A fast `sinf`, accurate only from -π to π."},
    {"float __cosf(float x)", "A fast `cosf`, accurate only from -π to π."},
    {"float __powf(float x, float y)", "A fast, approximate `powf`, for a positive `x`."},
    {"float __saturatef(float x)", "`x` limited to the range from 0 to 1."},
    {"void __nanosleep(unsigned nanoseconds)",
     "Suspends the thread for roughly this long, at most a millisecond."},
    {"void __trap()", "Aborts the kernel. The host's next call fails, and so do all after it."},
    {"long long clock64()", "This multiprocessor's count of clock cycles."},
};

}  // namespace

std::string_view Builtin::name() const {
  const std::string_view head = declaration.substr(0, declaration.find('('));
  return head.substr(head.rfind(' ') + 1);
}

bool Builtin::isFunction() const {
  return contains(declaration, "(");
}

std::span<const Builtin> builtins() {
  return kBuiltins;
}

const Builtin* findBuiltin(std::string_view name) {
  const auto* found = std::ranges::find(kBuiltins, name, &Builtin::name);
  return found == std::end(kBuiltins) ? nullptr : found;
}

}  // namespace warpstep::lsp
