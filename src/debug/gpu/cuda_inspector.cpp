#include "debug/gpu/cuda_inspector.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "debug/gpu/filter/filter.h"
#include "debug/host/gdb_inspector.h"
#include "debug/host/gdb_memory.h"
#include "debug/host/gdb_text.h"

namespace warpstep::debug {
namespace {

/// cuda-gdb gives the address of a shared or local variable as an offset in its space. Shared
/// memory is smaller than the first bound, and a thread's stack grows down from the second.
constexpr uint64_t kSharedSpaceEnd = 0x80000;
constexpr uint64_t kLocalSpaceEnd = 0x1000000;

/// Reads "(3,2,0)".
Dim3 dim3Of(const gdb::Value& value) {
  const std::string_view text = value.text;
  const std::vector<std::string_view> fields =
      split(text.size() < 2 ? text : text.substr(1, text.size() - 2), ',');
  const auto field = [&](size_t axis) {
    return axis < fields.size() ? parseInteger<uint32_t>(fields[axis]).value_or(0) : 0;
  };
  return {field(0), field(1), field(2)};
}

}  // namespace

std::string_view spaceOfAddress(uint64_t address) {
  return address < kSharedSpaceEnd ? "@shared" : address < kLocalSpaceEnd ? "@local" : "@generic";
}

GpuThread threadOf(const gdb::Value& described) {
  const std::string prefix = described.has("from_blockIdx") ? "from_" : "";
  return {dim3Of(described[prefix + "blockIdx"]), dim3Of(described[prefix + "threadIdx"])};
}

CudaInspector::CudaInspector(const DeviceContext& context, const gdb::Value& cudaFocus)
    : context_(context), kernelNumber_(cudaFocus["kernel"].integer()), focus_(threadOf(cudaFocus)) {
  launch_.number = cudaFocus["grid"].number();
  for (const gdb::Value& row : rowsOf("kernels")) {
    if (row["kernel"].integer() != kernelNumber_) continue;
    launch_.grid = dim3Of(row["gridDim"]);
    launch_.block = dim3Of(row["blockDim"]);
  }
  if (launch_.grid.count() == 0 || launch_.block.count() == 0) {
    throw Error("cuda-gdb stopped in a kernel that it does not list", "Start the program again.");
  }
  context_.inspector.selectGpuThread = [this] {
    if (!visit(focus_)) throw gdb::CommandError(toString(focus_) + " has finished");
  };
  const std::vector<Frame> frames = context_.inspector.stack(kFocusedThread);
  if (!frames.empty()) launch_.kernel = frames.back().function;
}

CudaInspector::~CudaInspector() {
  context_.inspector.selectGpuThread = nullptr;
}

std::vector<gdb::Value> CudaInspector::rowsOf(const std::string& table) {
  std::optional<gdb::Value> result = context_.host.gdb().attempt("-cuda-info-" + table);
  if (!result || result->items.empty()) return {};
  return result->items.front()["body"].items;
}

std::optional<gdb::Value> CudaInspector::visit(const GpuThread& thread) {
  const std::optional<gdb::Value> result = context_.host.gdb().attempt(
      fmt::format("-cuda-focus-switch kernel {} {}", kernelNumber_, toString(thread)));
  if (!result) return std::nullopt;
  // Where the focus was there already, cuda-gdb may not describe it.
  if (!result->has("frame")) {
    context_.host.gdb().execute("-stack-select-frame 0");
    return context_.host.gdb().execute("-stack-info-frame")["frame"];
  }
  if (threadOf((*result)["CudaFocus"]) != thread) return std::nullopt;
  return (*result)["frame"];
}

bool CudaInspector::visitedThreadIsActive() {
  return std::ranges::any_of(rowsOf("lanes"), [](const gdb::Value& lane) {
    return lane["current"].text == "*" && lane["state"].text == "active";
  });
}

std::vector<GpuThread> CudaInspector::threadsAt(const std::vector<uint64_t>& addresses) {
  std::vector<GpuThread> threads;
  if (addresses.empty()) return threads;
  for (const gdb::Value& row : rowsOf(fmt::format("threads kernel {}", kernelNumber_))) {
    if (holds(addresses, row["virtual_pc"].number())) threads.push_back(threadOf(row));
  }
  return threads;
}

std::vector<GpuThread> CudaInspector::warpsAt(const std::vector<uint64_t>& addresses) {
  std::vector<GpuThread> warps;
  if (addresses.empty()) return warps;
  const uint64_t blockSize = launch_.block.count();
  for (const gdb::Value& row : rowsOf(fmt::format("threads kernel {}", kernelNumber_))) {
    if (!holds(addresses, row["virtual_pc"].number())) continue;
    // A row may span blocks.
    const GpuThread first = threadOf(row);
    const uint64_t begin =
        launch_.grid.indexOf(first.block) * blockSize + launch_.block.indexOf(first.thread);
    for (uint64_t at = begin; at < begin + row["count"].number(); ++at) {
      if (at != begin && at % blockSize % kWarpSize != 0) continue;
      warps.push_back(firstOfWarp(
          {launch_.grid.positionAt(at / blockSize), launch_.block.positionAt(at % blockSize)}));
    }
  }
  return warps;
}

GpuThread CudaInspector::firstOfWarp(const GpuThread& thread) const {
  const uint64_t index = launch_.block.indexOf(thread.thread);
  return {thread.block, launch_.block.positionAt(index / kWarpSize * kWarpSize)};
}

std::optional<GpuThread> CudaInspector::nextLaneBeside(const GpuThread& thread) {
  const std::optional<gdb::Value> own = visit(thread);
  for (uint64_t index = launch_.block.indexOf(thread.thread) + 1;
       own && index % kWarpSize != 0 && index < launch_.block.count(); ++index) {
    const GpuThread next{thread.block, launch_.block.positionAt(index)};
    const std::optional<gdb::Value> frame = visit(next);
    if (frame && (*frame)["addr"].number() == (*own)["addr"].number()) return next;
  }
  return std::nullopt;
}

void CudaInspector::setFault(const GpuThread& thread, const fs::path& file, int line) {
  faulted_ = focus_ = thread;
  faultLine_ = {file, usersLine(line)};
}

std::vector<Frame> CudaInspector::stack(ThreadId /*thread*/) {
  std::vector<Frame> frames = context_.inspector.stack(kFocusedThread);
  for (Frame& frame : frames) frame.source.line = usersLine(frame.source.line);
  if (faulted_ != focus_ || faultLine_.line == 0 || frames.empty()) return frames;
  SourceLine& innermost = frames.front().source;
  if (innermost.file.filename() == faultLine_.file.filename()) innermost.line = faultLine_.line;
  return frames;
}

std::vector<Variable> CudaInspector::variables(FrameId frame, Scope scope) {
  frame.thread = kFocusedThread;
  if (scope != Scope::Globals) return context_.inspector.variables(frame, scope);
  return context_.inspector.lookUp(frame, context_.code.variableNames());
}

Variable CudaInspector::evaluate(FrameId frame, const std::string& expression) {
  return context_.inspector.evaluate({kFocusedThread, frame.level}, expression);
}

std::vector<LaneValue> CudaInspector::lanes(int level, const std::string& expression) {
  const std::string type = evaluate({kFocusedThread, level}, expression).type;
  gdb::Client& gdb = context_.host.gdb();
  const std::string function = gdb.execute("-stack-info-frame")["frame"]["func"].text;
  const uint64_t address = (*visit(focus_))["addr"].number();

  std::vector<LaneValue> lanes(kWarpSize);
  const uint64_t first = launch_.block.indexOf(focus_.thread) / kWarpSize * kWarpSize;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    LaneValue& entry = lanes[lane];
    entry.thread = launch_.block.positionAt(first + lane);
    entry.exists = first + lane < launch_.block.count();
    const std::optional<gdb::Value> frame =
        entry.exists ? visit({focus_.block, entry.thread}) : std::nullopt;
    if (!frame) continue;
    entry.active = (*frame)["addr"].number() == address;
    if (!gdb.attempt(fmt::format("-stack-select-frame {}", level))) continue;
    if (gdb.execute("-stack-info-frame")["frame"]["func"].text != function) continue;
    if (const auto value = gdb.attempt("-data-evaluate-expression " + gdb::quote(expression))) {
      entry.value = plainValue((*value)["value"].text, type);
    }
  }
  return lanes;
}

std::vector<BlockRange> CudaInspector::residentBlocks() {
  std::vector<BlockRange> resident;
  for (const gdb::Value& row : rowsOf(fmt::format("blocks kernel {}", kernelNumber_))) {
    resident.push_back(
        {launch_.grid.indexOf(dim3Of(row["from"])), row["count"].number(), ThreadState::Running});
    startedBlocks_ = std::max(startedBlocks_, resident.back().first + resident.back().count);
  }
  std::ranges::sort(resident, {}, &BlockRange::first);
  return resident;
}

uint64_t CudaInspector::startedBlocks() {
  residentBlocks();
  return startedBlocks_;
}

void CudaInspector::noticeIdleMultiprocessors() {
  uint64_t resident = 0;
  for (const BlockRange& range : residentBlocks()) resident += range.count;
  for (const gdb::Value& device : rowsOf("devices")) {
    if (device["current"].text == "*" && resident < device["num_sms"].number()) {
      startedBlocks_ = launch_.grid.count();
    }
  }
}

std::vector<BlockRange> CudaInspector::blocks() {
  // The card starts blocks in order, so one that is not resident and comes before the highest
  // that has been seen is finished.
  std::vector<BlockRange> ranges;
  uint64_t next = 0;
  const auto fillTo = [&](uint64_t end, ThreadState state) {
    if (end > next) ranges.push_back({next, end - next, state});
    next = std::max(next, end);
  };
  for (const BlockRange& resident : residentBlocks()) {
    fillTo(resident.first, ThreadState::Finished);
    fillTo(resident.first + resident.count, ThreadState::Running);
  }
  fillTo(startedBlocks_, ThreadState::Finished);
  fillTo(launch_.grid.count(), ThreadState::NotStarted);
  return ranges;
}

ThreadState CudaInspector::stateOf(const GpuThread& thread) {
  if (visit(thread)) return thread == faulted_ ? ThreadState::Faulted : ThreadState::Running;
  return launch_.grid.indexOf(thread.block) < startedBlocks() ? ThreadState::Finished
                                                              : ThreadState::NotStarted;
}

std::vector<ThreadStatus> CudaInspector::threadsOf(Dim3 block) {
  const bool hasStarted = launch_.grid.indexOf(block) < startedBlocks();
  std::vector<ThreadStatus> threads(launch_.block.count(),
                                    {hasStarted ? ThreadState::Finished : ThreadState::NotStarted});
  if (!hasStarted) return threads;
  for (const gdb::Value& row :
       rowsOf(fmt::format("threads kernel {} block {}", kernelNumber_, toString(block)))) {
    const GpuThread first = threadOf(row);
    // The table's file names are not absolute; a frame's are.
    const std::optional<gdb::Value> frame = visit(first);
    ThreadStatus status{ThreadState::Running};
    if (frame && frame->has("fullname")) {
      status.source = {context_.code.userPath((*frame)["fullname"].text),
                       usersLine(row["line"].integer())};
    }
    const uint64_t begin = std::min<uint64_t>(launch_.block.indexOf(first.thread), threads.size());
    std::fill_n(threads.begin() + begin, std::min(row["count"].number(), threads.size() - begin),
                status);
  }
  if (faulted_ && faulted_->block == block) {
    threads.at(launch_.block.indexOf(faulted_->thread)).state = ThreadState::Faulted;
  }
  return threads;
}

std::string CudaInspector::readMemory(uint64_t address, size_t size) {
  context_.inspector.select({kFocusedThread});
  std::optional<std::string> bytes;
  if (address != 0) bytes = readSpace(context_.host.gdb(), spaceOfAddress(address), address, size);
  if (!bytes) throw gdb::CommandError(fmt::format("cannot read {} bytes at {:#x}", size, address));
  return *bytes;
}

}  // namespace warpstep::debug
