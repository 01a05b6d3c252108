#include "debugged_kernel.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace warpstep::test {
namespace {

using Kind = debug::KernelEvent::Kind;

constexpr vgpu::AddressRange kDeviceRange = {uint64_t{1} << 44, uint64_t{1} << 30};
constexpr size_t kLongestWalk = 100;

}  // namespace

DebuggedKernel::DebuggedKernel(CompiledProgram program, const KernelCall& call,
                               const std::vector<CompiledProgram>& linkedWith)
    : program_(std::move(program)), memory_(kDeviceRange, kDeviceRange.size) {
  vgpu::Program::Modules modules = {program_.module};
  for (const CompiledProgram& other : linkedWith) modules.push_back(other.module);
  loaded_ = std::make_unique<vgpu::Program>(memory_, modules);
  // As in a session, the executable's copy of the PTX comes before the launch's.
  code_.add(std::make_shared<ptx::Module>(std::string(program_.module->text())));
  const std::vector<debug::DeviceCode::Kernel> kernels = code_.kernels();
  const auto named = std::ranges::find(kernels, call.kernel, &debug::DeviceCode::Kernel::name);
  if (named == kernels.end()) throw Error("there is no kernel " + call.kernel);

  const vgpu::Kernel* kernel = loaded_->findKernel(named->symbol);
  std::vector<std::byte> bytes(kernel->argumentBytes());
  const uint64_t buffer = call.bufferBytes > 0 ? *memory_.allocate(call.bufferBytes) : 0;
  std::memcpy(bytes.data(), &buffer, sizeof buffer);
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    std::ranges::copy(std::as_bytes(std::span(call.arguments[index])),
                      bytes.data() + kernel->parameters().at(index + 1).offset);
  }
  debugger_ = std::make_unique<debug::LaunchDebugger>(
      vgpu::LaunchRequest{kernel, call.grid, call.block, call.sharedBytes, bytes}, code_);
}

debug::Trap DebuggedKernel::trapAt(const std::string& marker, const std::string& condition) const {
  const debug::SourceLine line = program_.at(marker);
  return {.id = line.line, .place = {line}, .condition = condition};
}

std::string DebuggedKernel::go(debug::Motion motion, int frameLevel) {
  event = debugger_->run(motion, frameLevel, traps);
  if (event.kind == Kind::Ended) return "ended";
  if (event.kind == Kind::FocusFinished) return "finished";
  return program_.markerOf(debugger_->stack(debug::kFocusedThread).front().source);
}

std::string DebuggedKernel::runTo(const std::string& marker, uint32_t thread) {
  traps = {trapAt(marker)};
  traps[0].only = {.thread = debugger_->launch().block.positionAt(thread)};
  std::string stop = go();
  traps.clear();
  return stop;
}

std::string DebuggedKernel::walk(debug::Motion motion) {
  std::vector<std::string> stops;
  while (stops.size() < kLongestWalk) {
    std::string stop = go(motion);
    if (stop == "finished" || stop == "ended") break;
    stops.push_back(std::move(stop));
  }
  return join(stops, " ");
}

std::string DebuggedKernel::value(const std::string& expression, int frameLevel) {
  try {
    return debugger_->evaluate({.level = frameLevel}, expression).value;
  } catch (const Error& error) {
    return describe(error);
  }
}

std::string DebuggedKernel::variables(debug::Scope scope, int frameLevel) {
  std::vector<std::string> pairs;
  for (const debug::Variable& variable : debugger_->variables({.level = frameLevel}, scope)) {
    pairs.push_back(variable.name + "=" + variable.value);
  }
  return join(pairs, " ");
}

std::string DebuggedKernel::stack() {
  std::vector<std::string> frames;
  for (const debug::Frame& frame : debugger_->stack(debug::kFocusedThread)) {
    frames.push_back(frame.function + ":" + program_.markerOf(frame.source));
  }
  return join(frames, " ");
}

}  // namespace warpstep::test
