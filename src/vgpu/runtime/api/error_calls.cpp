#include "vgpu/runtime/api_table.h"

namespace warpstep::vgpu::runtime {
namespace {

void peekAtLastError(Call& call) {
  call.result = static_cast<uint64_t>(call.thread().lastError);
  call.thread().unseenFailures.clear();
}

void getLastError(Call& call) {
  peekAtLastError(call);
  call.thread().lastError = CudaError::Success;
}

void getErrorName(Call& call, CudaError error) {
  call.result = call.keepText(errorName(error));
}

void getErrorString(Call& call, CudaError error) {
  call.result = call.keepText(errorText(error));
}

}  // namespace

void addErrorCalls(ApiTable& table) {
  table.add("cudaPeekAtLastError", peekAtLastError, Needs::Nothing);
  table.add("cudaGetLastError", getLastError, Needs::Nothing);
  table.add("cudaGetErrorName", getErrorName, Needs::Nothing);
  table.add("cudaGetErrorString", getErrorString, Needs::Nothing);
}

}  // namespace warpstep::vgpu::runtime
