// Kernels that start work themselves: launches, copies, fills, and the branches of graphs.
#include <cassert>

#include "scenario.cuh"

using Ints = std::vector<int>;

__global__ void append(int* number, char digit, double times = 1) {
  *number = *number * 10 + digit * times;  // APPEND
}

__global__ void appendLater(int* number, char digit) {
  append<<<1, 1>>>(number, digit);
}

__global__ void appendInOrder(int* number) {
  cudaStream_t stream;
  cudaEvent_t event;
  *number = 1;
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(number, 5);
  appendLater<<<1, 1>>>(number, 2);
  append<<<1, 1>>>(number, 3);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  cudaEventRecord(event);
  cudaStreamWaitEvent(stream, event);
  append<<<1, 1, 0, stream>>>(number, 2, 2.0);
  cudaEventDestroy(event);
  assert(cudaStreamDestroy(stream) == cudaSuccess && cudaGetLastError() == cudaSuccess);
}

__global__ void fillByHalves(int* values, int count, int value) {
  const int half = count / 2;
  if (half == 1) values[threadIdx.x] = value + threadIdx.x;
  if (half > 1) fillByHalves<<<1, 2>>>(values + threadIdx.x * half, half, value + threadIdx.x * half);
}

__global__ void addAndFree(int* sum, int* scratch) {
  *sum = scratch[0] + scratch[1];
  assert(cudaFree(scratch) == cudaSuccess);
}

__global__ void useScratch(int* values) {
  int* scratch;
  assert(cudaMalloc(&scratch, 2 * sizeof(int)) == cudaSuccess);
  scratch[1] = 1000;
  cudaMemcpyAsync(scratch, values + 9, sizeof(int), cudaMemcpyDeviceToDevice);
  cudaMemsetAsync(scratch + 1, 0, sizeof(int));
  addAndFree<<<1, 1>>>(values, scratch);
}

void launches() {
  int* values = nullptr;
  OK(cudaMalloc(&values, 64 * sizeof(int)));
  appendInOrder<<<1, 1>>>(values);
  EXPECT(onHost(values, 1)[0] == 12345);
  fillByHalves<<<1, 2>>>(values, 64, 100);
  const Ints filled = onHost(values, 64);
  for (int index = 0; index < 64; ++index) EXPECT(filled[index] == 100 + index);
  useScratch<<<1, 1>>>(values);
  EXPECT(onHost(values, 1)[0] == 109);
  OK(cudaFree(values));
}

__global__ void fillWithSevens(int* number) {
  cudaMemsetAsync(number, 7, sizeof(int));
}

void fill() {
  int* number = onDevice(Ints(1));
  fillWithSevens<<<1, 1>>>(number);
  EXPECT(onHost(number, 1)[0] == 0x07070707);
}

__global__ void launchTooLarge(int* number) {
  if (threadIdx.x == 1) append<<<1, 2000>>>(number, 1);
  printf("%s\n", cudaGetErrorName(cudaGetLastError()));
  assert(cudaPeekAtLastError() == cudaSuccess);
}

void badLaunch() {
  launchTooLarge<<<1, 2>>>(nullptr);
  OK(cudaDeviceSynchronize());
}

void badChild() {
  appendLater<<<1, 1>>>(nullptr, 1);
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

__global__ void setIfBelow(cudaGraphConditionalHandle handle, const int* number, int limit) {
  cudaGraphSetConditional(handle, *number < limit);
}

template <typename Launches>
void captureInto(cudaGraph_t graph, Launches launch) {
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  launch(stream);
  OK(cudaStreamEndCapture(stream, nullptr));
}

void conditions() {
  int* number = onDevice(Ints(1));
  cudaGraph_t graph;
  cudaGraphNode_t loopNode, choiceNode;
  cudaGraphNodeParams loop{cudaGraphNodeTypeConditional}, choice{cudaGraphNodeTypeConditional};
  OK(cudaGraphCreate(&graph, 0));
  loop.conditional = {0, cudaGraphCondTypeWhile, 1};
  choice.conditional = {0, cudaGraphCondTypeIf, 2};
  OK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
  OK(cudaGraphConditionalHandleCreate(&choice.conditional.handle, graph));
  OK(cudaGraphAddNode(&loopNode, graph, nullptr, nullptr, 0, &loop));
  OK(cudaGraphAddNode(&choiceNode, graph, &loopNode, nullptr, 1, &choice));
  captureInto(loop.conditional.phGraph_out[0], [&](cudaStream_t stream) {
    append<<<1, 1, 0, stream>>>(number, 1);
    setIfBelow<<<1, 1, 0, stream>>>(loop.conditional.handle, number, 100);
    setIfBelow<<<1, 1, 0, stream>>>(choice.conditional.handle, number, 1000);
  });
  for (const int body : {0, 1}) {
    captureInto(choice.conditional.phGraph_out[body],
                [&](cudaStream_t stream) { append<<<1, 1, 0, stream>>>(number, 7 + body); });
  }
  cudaGraphExec_t instance;
  OK(cudaGraphInstantiate(&instance, graph));
  for (const int expected : {1117, 111718}) {
    OK(cudaGraphLaunch(instance, nullptr));
    EXPECT(onHost(number, 1)[0] == expected);
  }
  OK(cudaFree(number));
}

void capability() {
  cudaDeviceProp properties;
  OK(cudaGetDeviceProperties(&properties, 0));
  printf("%d.%d\n", properties.major, properties.minor);
}

int main(int argc, char** argv) {
  return runScenario(argc, argv,
                     {{"launches", launches}, {"fill", fill}, {"badLaunch", badLaunch}, {"badChild", badChild},
                      {"conditions", conditions}, {"capability", capability}});
}
