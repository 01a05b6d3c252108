#include "debug/gpu/gpu_device.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "debug/focus_syntax.h"
#include "debug/host/gdb_breakpoints.h"
#include "debug/host/gdb_inspector.h"
#include "debug/host/gdb_memory.h"
#include "run/device_choice.h"

namespace warpstep::debug {
namespace {

constexpr std::string_view kApiErrorLead = "Cuda Runtime API error detected: ";
/// The rule of a fault for which a real GPU gives no cause.
constexpr std::string_view kIllegalAddress = "illegal-address";

std::string ruleOfException(std::string_view meaning) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kRules{{
      {"Misaligned", "misaligned"},
      {"Assert", "assertion"},
      {"Stack", "out-of-bounds"},
      {"Out-of-range", "out-of-bounds"},
      {"Address", kIllegalAddress},
      {"MMU", kIllegalAddress},
  }};
  for (const auto& [word, rule] : kRules) {
    if (contains(meaning, word)) return std::string(rule);
  }
  return std::string(meaning);
}

}  // namespace

GpuDevice::GpuDevice(const DeviceContext& context) : context_(context), filtered_(context) {
  context_.host.setUp("-gdb-set max-value-size 268435456");
  context_.inspector.reachDevice = [this](uint64_t address, uint64_t /*size*/,
                                          const std::string& expression) {
    gdb::Client& gdb = context_.host.gdb();
    std::optional<std::string> reached;
    if (!readSpace(gdb, "@global", address, 1)) return reached;
    // "type = int [5]" is spelt `*(@global int (*)[5])address`.
    const std::string type(trim(gdb.console("whatis " + expression).substr(7)));
    const size_t bounds = std::min(type.find('['), type.size());
    return std::optional(fmt::format("*(@global {}(*){}){:#x}", type.substr(0, bounds),
                                     type.substr(bounds), address));
  };
}

void GpuDevice::configure() {
  constexpr std::array kApiFailures{"stop", "ignore", "hide"};
  context_.host.gdb().console(
      fmt::format("set cuda api_failures {}",
                  kApiFailures.at(static_cast<size_t>(context_.options.onApiError))));
}

Environment GpuDevice::prepare(const Environment& programs) {
  configure();
  if (!context_.options.isCommand) filtered_.prepare(context_.options.program.arguments.at(0));
  Environment environment = programs;
  environment.merge(run::environmentFor(context_.options.device));
  environment.insert_or_assign("CUDA_LAUNCH_BLOCKING", std::string("1"));
  return faults_.watch(std::move(environment));
}

void GpuDevice::codeLoaded(const fs::path& file, bool isNewProcess) {
  if (isNewProcess) {
    // It has a new cuda-gdb.
    endLaunch();
    filtered_.reset();
    breaksOnLaunch_ = false;
    seekPlace_.reset();
    configure();
  }
  filtered_.prepare(file);
}

void GpuDevice::interrupt() {
  interrupted_ = true;
  context_.host.interrupt();
}

void GpuDevice::setFocus(const GpuThread& thread) {
  launch_->setFocus(thread);
}

std::optional<std::string> GpuDevice::readMemory(uint64_t address, size_t size) {
  return readSpace(context_.host.gdb(), "@global", address, size);
}

bool GpuDevice::writeMemory(uint64_t address, std::string_view bytes) {
  if (kernel() != nullptr) context_.inspector.select({kFocusedThread});
  const std::string_view space = kernel() != nullptr ? spaceOfAddress(address) : "@global";
  gdb::Client& gdb = context_.host.gdb();
  if (bytes.empty() || !readSpace(gdb, space, address, bytes.size())) return false;
  for (const unsigned char byte : bytes) {
    const std::string assignment =
        fmt::format("*({} unsigned char*){:#x} = {}", space, address++, unsigned{byte});
    gdb.execute("-data-evaluate-expression " + gdb::quote(assignment));
  }
  return true;
}

Event GpuDevice::run(const std::string& command) {
  interrupted_ = hasLeftFilter_ = false;
  arm();
  if (isInKernel_ && !hasFaulted_) {
    if (std::optional<KernelEvent> waiting = findWaitingThread(launch_->focus())) return *waiting;
  }
  history_.examinedWarps.clear();
  return resume(command);
}

Event GpuDevice::resume(const std::string& command) {
  context_.host.resume(command);
  HostStop stop = context_.host.waitForStop();
  const std::string printed = context_.host.gdb().takePrinted();
  if (context_.options.onApiError == OnApiError::Ignore) {
    for (const std::string_view line : splitLines(printed)) {
      const size_t lead = line.find(kApiErrorLead);
      if (lead == std::string_view::npos) continue;
      context_.listener.onNotice(std::string(line.substr(lead + kApiErrorLead.size())));
    }
  }
  return interpret(std::move(stop));
}

Event GpuDevice::join() {
  configure();
  return interpret(context_.host.join());
}

Event GpuDevice::interpret(HostStop stop) {
  hasLeftFilter_ = false;
  if (!stop.record.has("CudaFocus")) return interpretHostStop(std::move(stop));

  enterLaunch(stop.record["CudaFocus"]);
  if (stop.kind == HostStop::Kind::Faulted) return interpretFault(stop);
  if (stop.kind == HostStop::Kind::Breakpoint) return interpretBreakpoint(stop);
  if (!launch_->visit(launch_->focus())) launch_->setFocus(threadOf(stop.record["CudaFocus"]));
  const bool stepped = stop.kind == HostStop::Kind::Stepped;
  return KernelEvent{stepped ? KernelEvent::Kind::Stepped : KernelEvent::Kind::Paused};
}

Event GpuDevice::interpretHostStop(HostStop stop) {
  const std::optional<int> id = context_.breakpoints.idOfStop(stop.record);
  const bool hasReturned = id == kLaunchEndBreakpoint;
  if (id == kRegistrationBreakpoint) filtered_.swapRegisteredModule();
  if (hasReturned || id == kRegistrationBreakpoint) stop.kind = HostStop::Kind::Interrupted;
  isInKernel_ = launch_ && !hasReturned && stop.kind != HostStop::Kind::Exited &&
                launch_->visit(launch_->focus());
  const bool isRunning = launch_ && stop.kind != HostStop::Kind::Exited && !hasReturned &&
                         (isInKernel_ || launch_->isResident());
  if (!isRunning) endLaunch();

  if (stop.record["signal-name"].text == "CUDA API ERROR") {
    std::string_view message = stop.record["signal-meaning"].text;
    if (message.starts_with(kApiErrorLead)) message.remove_prefix(kApiErrorLead.size());
    stop.fault = {"api-error", std::string(message)};
  }
  faults_.explain(stop);
  return stop;
}

void GpuDevice::enterLaunch(const gdb::Value& cudaFocus) {
  isInKernel_ = true;
  if (launch_ && launch_->launch().number == cudaFocus["grid"].number()) return;
  if (launch_) {
    endLaunch();
    arm();
  }
  launch_ = std::make_unique<CudaInspector>(context_, cudaFocus);
  isInKernel_ = true;
  watchForLaunchEnd();
}

void GpuDevice::watchForLaunchEnd() {
  // The launch call returns when its kernel has ended, so its return address tells of that.
  const auto isLaunchCall = [](const gdb::Value& frame) {
    const std::string& name = frame["func"].text;
    return (name.starts_with("cu") || name.starts_with("__cuda")) && contains(name, "Launch");
  };
  launchingThread_ = 1;
  if (context_.options.joinsProgram()) return;
  for (const Thread& thread : context_.inspector.threads()) {
    const std::vector<gdb::Value> frames = context_.inspector.describeStack(thread.id).items;
    const auto call = std::ranges::find_if(frames, isLaunchCall);
    if (call == frames.end() || call + 1 == frames.end()) continue;
    launchingThread_ = thread.id;
    context_.breakpoints.insertAt(kLaunchEndBreakpoint, call[1]["addr"].number());
    return;
  }
}

void GpuDevice::endLaunch() {
  isInKernel_ = hasFaulted_ = false;
  if (!launch_) return;
  const LaunchInfo ended = launch_->launch();
  launch_.reset();
  history_ = {};
  context_.breakpoints.remove(kLaunchEndBreakpoint);
  context_.traps.launchEnded(ended);
}

KernelEvent GpuDevice::interpretFault(const HostStop& stop) {
  hasFaulted_ = true;
  const std::string& meaning = stop.record["signal-meaning"].text;
  const auto blame = [&](const GpuThread& thread) {
    launch_->setFault(thread, stop.record["filename"].text, stop.record["line"].integer());
    return fmt::format("The GPU reports \"{}\" in {}, {}.", meaning, launch_->launch().kernel,
                       toString(thread));
  };
  const GpuThread named = threadOf(stop.record["CudaFocus"]);
  Fault fault{ruleOfException(meaning), blame(named)};
  const bool isAddress = fault.rule == kIllegalAddress;
  // A wild index can also lead into a window that the instruction may not use.
  if (!isAddress && !contains(meaning, "Illegal Instruction")) {
    return {.kind = KernelEvent::Kind::Faulted, .fault = fault};
  }

  // A warp faults as one, and the card names its first lane, which may be innocent.
  for (std::optional suspect = named; suspect; suspect = launch_->nextLaneBeside(*suspect)) {
    const std::string words = blame(*suspect);
    std::optional<Fault> cause = faults_.findCause(*launch_);
    if (cause && (isAddress || cause->rule == "out-of-bounds")) {
      cause->description += "\n" + words;
      return {.kind = KernelEvent::Kind::Faulted, .fault = *cause};
    }
  }
  fault = {isAddress ? "out-of-bounds" : fault.rule,
           blame(named) + "\n`warpstep check` names the access and its cause."};
  return {.kind = KernelEvent::Kind::Faulted, .fault = fault};
}

}  // namespace warpstep::debug
