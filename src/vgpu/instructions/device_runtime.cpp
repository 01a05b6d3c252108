// The CUDA runtime as kernels call it. Their requests run in the order in which they were made,
// which satisfies every stream and event, so those need no state.

#include "vgpu/instructions/device_runtime.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "vgpu/instructions/bits.h"
#include "vgpu/instructions/lanewise.h"
#include "vgpu/instructions/memory.h"
#include "vgpu/instructions/system_calls.h"
#include "vgpu/launch/child_work.h"
#include "vgpu/machine/lane_memory.h"
#include "vgpu/program/program.h"
#include "vgpu/runtime/cuda_error.h"
#include "vgpu/runtime/launch_limits.h"

namespace warpstep::vgpu {
namespace {

using runtime::CudaError;
using Kind = ChildWork::Kind;

constexpr uint64_t kTailStream = 3;
constexpr uint64_t kAnyHandle = 0x100;

/// Without room it gives 0.
uint64_t addRecord(const Caller& caller, const ChildWork& work, uint64_t argumentBytes = 0) {
  const uint64_t address = caller.allocate(sizeof work + argumentBytes, 1, kChildWorkName);
  if (address == 0) {
    caller.lastError() = static_cast<uint32_t>(CudaError::LaunchPendingCountExceeded);
  } else {
    caller.write(address, std::as_bytes(std::span(&work, 1)));
  }
  return address;
}

uint64_t addLaunchRecord(const Caller& caller, const ChildWork& work, uint64_t argumentBytes) {
  const uint64_t record = addRecord(caller, work, argumentBytes);
  return record != 0 ? record + sizeof work : 0;
}

/// From seven words: the grid, the block and the shared memory.
void readShape(const Caller& caller, size_t first, ChildWork& work) {
  work.grid = {caller.word(first), caller.word(first + 1), caller.word(first + 2)};
  work.block = {caller.word(first + 3), caller.word(first + 4), caller.word(first + 5)};
  work.sharedBytes = caller.word(first + 6);
}

const Kernel& kernelAt(const Caller& caller, uint64_t address) {
  const Kernel* kernel = caller.grid().kernel().program().kernelAt(address);
  if (kernel != nullptr) return *kernel;
  caller.raiseInvalidPointer(fmt::format("launches {:#x}, which is not a kernel", address));
}

uint64_t prepareLaunch(const Caller& caller) {
  ChildWork work{.function = caller.pointer(0)};
  readShape(caller, 2, work);
  return addLaunchRecord(caller, work, kernelAt(caller, work.function).argumentBytes());
}

uint64_t prepareArguments(const Caller& caller) {
  return addLaunchRecord(caller, {}, caller.word(2));
}

/// `complete` fills in what the record lacks, and gives the stream.
template <typename Complete>
uint64_t submit(const Caller& caller, uint64_t arguments, Complete complete) {
  if (arguments == 0) return caller.lastError();
  const uint64_t address = arguments - sizeof(ChildWork);
  const std::optional<Allocation> record = caller.grid().memory().find(address);
  if (!record || record->range.begin != address || record->name != kChildWorkName) {
    caller.raiseInvalidPointer("launches with arguments that cudaGetParameterBuffer did not give");
  }
  ChildWork work;
  std::memcpy(&work, record->bytes, sizeof work);
  work.isTail = complete(work) == kTailStream;
  const bool fits = runtime::childLaunchProblem(kernelAt(caller, work.function), work).empty();
  work.kind = fits ? Kind::Launch : Kind::RefusedLaunch;
  caller.write(address, std::as_bytes(std::span(&work, 1)));
  if (fits) return 0;
  return caller.lastError() = static_cast<uint32_t>(CudaError::InvalidConfiguration);
}

uint64_t launchPrepared(const Caller& caller) {
  return submit(caller, caller.pointer(0), [&](ChildWork&) { return caller.pointer(2); });
}

uint64_t launchWithShape(const Caller& caller) {
  return submit(caller, caller.pointer(2), [&](ChildWork& work) {
    work.function = caller.pointer(0);
    readShape(caller, 4, work);
    return caller.pointer(11);
  });
}

uint64_t requestCopy(const Caller& caller) {
  const ChildWork work{.kind = Kind::Copy,
                       .isTail = caller.pointer(7) == kTailStream,
                       .target = caller.pointer(0),
                       .source = caller.pointer(2),
                       .size = caller.pointer(4)};
  return addRecord(caller, work) != 0 ? 0 : caller.lastError();
}

uint64_t requestFill(const Caller& caller) {
  const ChildWork work{.kind = Kind::Fill,
                       .isTail = caller.pointer(5) == kTailStream,
                       .target = caller.pointer(0),
                       .source = caller.word(2),
                       .size = caller.pointer(3)};
  return addRecord(caller, work) != 0 ? 0 : caller.lastError();
}

uint64_t peekAtError(const Caller& caller) {
  return caller.lastError();
}

uint64_t takeError(const Caller& caller) {
  return std::exchange(caller.lastError(), 0);
}

uint64_t keepError(const Caller& caller) {
  if (caller.word(0) != 0) caller.lastError() = caller.word(0);
  return caller.word(0);
}

// These decode calls. What a function stores through a pointer is an ordinary store, which the
// checker and the debugger see.

template <uint64_t (*Meaning)(const Caller&)>
void callForEachLane(Decoder& d, const Step& call) {
  d.builder().add({.run = forEachCaller<Meaning>, .writes = call.writes, .reads = call.reads});
}

void setResult(Decoder& d, const Step& call, const Value& result) {
  for (size_t word = 0; word < call.writes.size() && word < result.size; ++word) {
    d.builder().copy(call.writes[word], result.words[word]);
  }
}

void succeed(Decoder& d, const Step& call) {
  setResult(d, call, d.constant(0));
}

void endWith(Decoder& d, const Step& call, const Value& error) {
  callForEachLane<keepError>(d, {.writes = call.writes, .reads = {error.low()}});
}

void storeThroughFirst(Decoder& d, const Step& call, const Value& value, bool isStrong = false) {
  emitStore(d, {{call.reads[0], call.reads[1]}}, wordsOf({value}), value.size * sizeof(uint32_t),
            isStrong);
}

void giveHandle(Decoder& d, const Step& call) {
  storeThroughFirst(d, call, d.builder().constant64(kAnyHandle));
  succeed(d, call);
}

/// Kernels cannot time events.
uint32_t errorOfEventFlags(uint32_t flags) {
  constexpr uint32_t kDisableTiming = 2;
  return (flags & kDisableTiming) != 0 ? 0 : static_cast<uint32_t>(CudaError::InvalidValue);
}

void giveEvent(Decoder& d, const Step& call) {
  storeThroughFirst(d, call, d.builder().constant64(kAnyHandle));
  endWith(d, call, computeRare<errorOfEventFlags>(d, call.reads[2]));
}

template <uint32_t Number>
void giveNumber(Decoder& d, const Step& call) {
  storeThroughFirst(d, call, d.constant(Number));
  succeed(d, call);
}

uint32_t errorOfAllocation(uint64_t address) {
  return address != 0 ? 0 : static_cast<uint32_t>(CudaError::MemoryAllocation);
}

void giveMemory(Decoder& d, const Step& call) {
  const Slot first = d.builder().newRows(2);
  Step step{.writes = {first, first + 1}, .reads = {call.reads[2], call.reads[3]}};
  require(makeSystemCall("malloc", step));
  d.builder().add(std::move(step));
  storeThroughFirst(d, call, {first, first + 1});
  endWith(d, call, computeRare<errorOfAllocation>(d, Value(first, first + 1)));
}

void freeMemory(Decoder& d, const Step& call) {
  Step step{.reads = call.reads};
  require(makeSystemCall("free", step));
  d.builder().add(std::move(step));
  succeed(d, call);
}

uint32_t isSame(uint32_t a, uint32_t b) {
  return predicate(a == b);
}

/// Knows the errors that the functions here give.
template <bool IsName>
void describeError(Decoder& d, const Step& call) {
  const auto stored = [&](const std::string& text) {
    DeviceMemory& memory = d.builder().kernel().program().memory();
    const uint64_t address = memory.allocate(text.size() + 1, AllocationKind::Constant).value_or(0);
    memory.write(address, std::as_bytes(std::span(text)));
    return d.builder().constant64(address);
  };
  Value text = stored("unrecognized error code");
  for (const CudaError error :
       {CudaError::Success, CudaError::InvalidValue, CudaError::MemoryAllocation,
        CudaError::InvalidConfiguration, CudaError::LaunchPendingCountExceeded}) {
    const Value isMeant =
        computeRare<isSame>(d, call.reads[0], d.constant(static_cast<uint32_t>(error)));
    text = selectValue(d, isMeant.low(),
                       stored(IsName ? errorName(error) : std::string(errorText(error))), text);
  }
  setResult(d, call, text);
}

/// A handle of a graph's condition is the address of its value.
void setCondition(Decoder& d, const Step& call) {
  storeThroughFirst(d, call, call.reads[2], /*isStrong=*/true);
}

struct RuntimeFunction {
  std::string_view name;
  size_t argumentWords;
  void (*decode)(Decoder&, const Step&);
};

constexpr RuntimeFunction kFunctions[] = {
    {"GetParameterBufferV2", 9, callForEachLane<prepareLaunch>},
    {"LaunchDeviceV2", 4, callForEachLane<launchPrepared>},
    {"GetParameterBuffer", 4, callForEachLane<prepareArguments>},
    {"LaunchDevice", 13, callForEachLane<launchWithShape>},
    {"MemcpyAsync", 9, callForEachLane<requestCopy>},
    {"MemsetAsync", 7, callForEachLane<requestFill>},
    {"PeekAtLastError", 0, callForEachLane<peekAtError>},
    {"GetLastError", 0, callForEachLane<takeError>},
    {"GetErrorName", 1, describeError<true>},
    {"GetErrorString", 1, describeError<false>},
    {"GetDevice", 2, giveNumber<0>},
    {"GetDeviceCount", 2, giveNumber<1>},
    {"Malloc", 4, giveMemory},
    {"Free", 2, freeMemory},
    {"StreamCreateWithFlags", 3, giveHandle},
    {"StreamWaitEvent", 5, succeed},
    {"StreamDestroy", 2, succeed},
    {"EventCreateWithFlags", 3, giveEvent},
    {"EventRecord", 4, succeed},
    {"EventRecordWithFlags", 5, succeed},
    {"EventDestroy", 2, succeed},
    {"GraphSetConditional", 3, setCondition},
};

}  // namespace

bool decodeRuntimeCall(Decoder& d, std::string_view name, const Step& call) {
  if (name.starts_with(kDeviceRuntimePrefix)) {
    name.remove_prefix(kDeviceRuntimePrefix.size());
  } else if (name == "cudaGraphSetConditional" || name == "cudaGraphLaunch") {
    name.remove_prefix(std::string_view("cuda").size());
  } else {
    return false;
  }
  name = name.substr(0, name.rfind("_ptsz"));
  const RuntimeFunction* found = std::ranges::find(kFunctions, name, &RuntimeFunction::name);
  if (found == std::end(kFunctions) || found->argumentWords != call.reads.size() ||
      call.writes.size() > 2) {
    throw Unsupported{fmt::format("`cuda{}` in a kernel", name)};
  }
  found->decode(d, call);
  return true;
}

}  // namespace warpstep::vgpu
