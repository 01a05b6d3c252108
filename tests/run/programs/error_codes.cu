// Prints what the runtime answers to wrong calls. error_codes.txt holds a real GPU's answers.
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdint>
#include <cstdio>
#include <initializer_list>

#include "show.cuh"

__device__ int variable[4];
__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void store(int* target) { *target = 1; }
__global__ void insist(int value) { assert(value == 1); }
__global__ void trap() { __trap(); }
void hostFunction(void*) {}

int host[64];
int* device;
int* pinned;
int* managed;
void* pointer;
cudaStream_t stream;
cudaEvent_t event;

void allocations() {
  SHOW(cudaMalloc(nullptr, 4));
  SHOW(cudaMalloc(&pointer, 0));
  SHOW(cudaMalloc(&pointer, size_t{1} << 50));
  SHOW(cudaMalloc(&pointer, SIZE_MAX));
  SHOW(cudaPeekAtLastError());
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaMallocManaged(&pointer, 0));
  SHOW(cudaMallocManaged(&pointer, 4, 0));
  SHOW(cudaMallocHost(&pointer, 0));
  SHOW(cudaHostAlloc(&pointer, 4, 64));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(host));
  SHOW(cudaFree(device + 1));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(host));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaFreeAsync(host, stream));
  SHOW(cudaHostGetDevicePointer(&pointer, host, 0));
  SHOW(cudaHostUnregister(host));
  SHOW(cudaHostRegister(host, 0, 0));
  SHOW(cudaHostRegister(pinned, 4, 0));
  SHOW(cudaHostRegister(host, 64, 0));
  SHOW(cudaHostRegister(host, 64, 0));
  SHOW(cudaHostUnregister(host));
  SHOW(cudaMalloc(&pointer, 4));
  SHOW(cudaFree(pointer));
  SHOW(cudaFree(pointer));
}

void copies() {
  int other[64];
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, nullptr, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host, 132, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host, device + 1, 128, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(pinned, host, 132, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(managed, host, 132, cudaMemcpyDefault));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyKind(9)));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(host, device, 4, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(other, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(other, host, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device, device + 4, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, device + 4, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(pinned, device, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, pinned, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(managed, host, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyAsync(host, device, 4, cudaMemcpyHostToDevice, stream));
  SHOW(cudaMemcpy2D(device, 4, host, 8, 8, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(device, 64, host, 8, 8, 3, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cudaMemset(nullptr, 0, 4));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemset(device, 0, 132));
  SHOW(cudaMemset(pinned, 0, 4));
  SHOW(cudaMemset2D(device, 4, 0, 8, 2));
  SHOW(cudaMemcpyToSymbol(host, host, 4));
  SHOW(cudaMemcpyToSymbol("variable", host, 4));
  SHOW(cudaMemcpyToSymbol(variable, host, 20));
  SHOW(cudaMemcpyToSymbol(variable, host, 4, 16));
  SHOW(cudaMemcpyToSymbol(variable, host, 4, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyFromSymbol(host, variable, 4, 0, cudaMemcpyHostToDevice));
  SHOW(cudaGetSymbolAddress(&pointer, host));
  cudaArray_t array;
  const cudaChannelFormatDesc threeFloats{32, 32, 32, 0, cudaChannelFormatKindFloat};
  const cudaChannelFormatDesc oneFloat = cudaCreateChannelDesc<float>();
  SHOW(cudaMallocArray(&array, &threeFloats, 4, 4));
  SHOW(cudaMallocArray(&array, &oneFloat, 4, 4));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 20, 20, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 8, 16, 4, cudaMemcpyHostToDevice));
}

void launches() {
  cudaGetLastError();
  SHOW_LAUNCH(nothing<<<1, 1025>>>());
  SHOW_LAUNCH(nothing<<<1, dim3(64, 64)>>>());
  SHOW_LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
  SHOW_LAUNCH(nothing<<<0, 1>>>());
  SHOW_LAUNCH(nothing<<<1, 0>>>());
  SHOW_LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
  SHOW_LAUNCH(nothing<<<0x80000000, 1>>>());
  SHOW_LAUNCH(nothing<<<1, 1, 49152>>>());
  SHOW_LAUNCH(nothing<<<1, 1, 49153>>>());
  SHOW_LAUNCH(bounded<<<1, 65>>>());
  SHOW(cudaLaunchKernel(hostFunction, 1, 1, nullptr));
  SHOW(cudaLaunchKernel(static_cast<const void*>(nullptr), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchCooperativeKernel(nothing, 100000, 1024, nullptr));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  SHOW(cudaDeviceSynchronize());
}

void devices() {
  int value;
  size_t size;
  cudaDeviceProp card;
  SHOW(cudaSetDevice(99));
  SHOW(cudaSetDevice(-1));
  SHOW(cudaGetDeviceProperties(&card, 99));
  SHOW(cudaGetDeviceProperties(nullptr, 0));
  SHOW(cudaGetDeviceCount(nullptr));
  SHOW(cudaDeviceGetAttribute(&value, cudaDeviceAttr(9999), 0));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
  SHOW(cudaDeviceGetLimit(&size, cudaLimit(99)));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  SHOW(cudaDeviceCanAccessPeer(&value, 0, 99));
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
}

void streamsAndEvents() {
  float time;
  cudaStream_t other;
  cudaEvent_t untimed;
  SHOW(cudaStreamCreateWithFlags(&other, 8));
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cudaEventCreateWithFlags(&untimed, 64));
  SHOW(cudaEventDestroy(nullptr));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaEventQuery(event));
  SHOW(cudaEventSynchronize(event));
  SHOW(cudaStreamWaitEvent(stream, event));
  SHOW(cudaEventElapsedTime(&time, event, event));
  SHOW(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  SHOW(cudaEventRecord(untimed));
  SHOW(cudaEventSynchronize(untimed));
  SHOW(cudaEventElapsedTime(&time, untimed, untimed));
  SHOW(cudaStreamAddCallback(stream, nullptr, nullptr, 0));
  cudaLaunchHostFunc(stream, [](void*) { SHOW(cudaMalloc(&pointer, 4)); }, nullptr);
  SHOW(cudaStreamSynchronize(stream));
}

void whileCapturing(void (*act)()) {
  cudaGraph_t graph;
  cudaGetLastError();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  act();
  SHOW(cudaStreamEndCapture(stream, &graph));
}

void captures() {
  static cudaGraph_t graph;
  static cudaStream_t side;
  cudaStreamCreate(&side);
  SHOW(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(cudaGraphLaunch(nullptr, stream));
  SHOW(cudaGraphDestroy(nullptr));
  whileCapturing([] { SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)); });
  whileCapturing([] { SHOW(cudaMalloc(&pointer, 4)); });
  whileCapturing([] { SHOW(cudaDeviceSynchronize()); });
  whileCapturing([] { SHOW(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost)); });
  whileCapturing([] { SHOW_LAUNCH(nothing<<<1, 1>>>()); });
  whileCapturing([] {
    SHOW(cudaStreamSynchronize(stream));
    SHOW_LAUNCH(nothing<<<1, 1, 0, stream>>>());
  });
  whileCapturing([] {
    cudaEventRecord(event, stream);
    cudaStreamWaitEvent(side, event);
    nothing<<<1, 1, 0, side>>>();
  });
}

void afterAFault() {
  int count;
  cudaDeviceProp card;
  store<<<1, 1>>>(nullptr);
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaPeekAtLastError());
  SHOW(cudaMalloc(&pointer, 4));
  SHOW(cudaFree(device));
  SHOW(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaStreamCreate(&stream));
  SHOW(cudaEventRecord(event));
  SHOW_LAUNCH(nothing<<<1, 1>>>());
  SHOW(cudaGetDeviceCount(&count));
  SHOW(cudaGetDevice(&count));
  SHOW(cudaGetDeviceProperties(&card, 0));
  SHOW(cudaSetDevice(0));
  SHOW(cudaDeviceReset());
}

void misaligned() {
  store<<<1, 1>>>(reinterpret_cast<int*>(reinterpret_cast<char*>(device) + 1));
  SHOW(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost));
}

void assertion() {
  insist<<<1, 1, 0, stream>>>(0);
  SHOW(cudaStreamSynchronize(stream));
}

void trapped() {
  trap<<<1, 1>>>();
  SHOW(cudaDeviceSynchronize());
}

void inChild(void (*act)()) {
  if (fork() == 0) {
    act();
    _exit(0);
  }
  int status = 0;
  wait(&status);
  if (status != 0) std::printf("the child ended with %#x\n", status);
}

void afterAFork() {
  inChild([] { SHOW(cudaMalloc(&pointer, 4)); });
}

// Each group has a process of its own, since a fault spoils the device for good.
int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  static void (*group)();
  for (void (*next)() : {allocations, copies, launches, devices, streamsAndEvents, captures,
                         afterAFault, misaligned, assertion, trapped, afterAFork}) {
    group = next;
    inChild([] {
      cudaMalloc(&device, 128);
      cudaMallocHost(&pinned, 128);
      cudaMallocManaged(&managed, 128);
      cudaStreamCreate(&stream);
      cudaEventCreate(&event);
      group();
    });
    std::puts("");
  }
}
