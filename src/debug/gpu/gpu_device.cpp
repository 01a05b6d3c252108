#include "debug/gpu/gpu_device.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/lists.h"
#include "base/text.h"
#include "debug/fault_hints.h"
#include "debug/focus_syntax.h"
#include "debug/host/gdb_breakpoints.h"
#include "debug/host/gdb_inspector.h"
#include "run/device_choice.h"

namespace warpstep::debug {
namespace {

constexpr std::string_view kApiErrorLead = "Cuda Runtime API error detected: ";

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

GpuDevice::GpuDevice(const DeviceContext& context) : context_(context) {
  context_.host.gdb().execute("-gdb-set max-value-size 268435456");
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

Environment GpuDevice::prepare(const Environment& programs) {
  constexpr std::array kApiFailures{"stop", "ignore", "hide"};
  context_.host.gdb().console(
      fmt::format("set cuda api_failures {}",
                  kApiFailures.at(static_cast<size_t>(context_.options.onApiError))));
  Environment environment = programs;
  environment.merge(run::environmentFor(context_.options.device));
  environment.insert_or_assign("CUDA_LAUNCH_BLOCKING", std::string("1"));
  return environment;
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

void GpuDevice::arm() {
  traps_ = context_.traps.traps();
  GdbBreakpoints& breakpoints = context_.breakpoints;
  const auto trapWith = [this](int id) { return std::ranges::find(traps_, id, &Trap::id); };

  const bool wantsEntry = trapWith(kEntryTrap) != traps_.end();
  if (std::exchange(breaksOnLaunch_, wantsEntry) != wantsEntry) {
    context_.host.gdb().console(wantsEntry ? "set cuda break_on_launch application"
                                           : "set cuda break_on_launch none");
  }
  const auto seek = trapWith(kSeekTrap);
  const auto seekPlace = seek != traps_.end() ? std::optional(seek->place) : std::nullopt;
  if (std::exchange(seekPlace_, seekPlace) != seekPlace) {
    seekPlace ? breakpoints.insert(kSeekTrap, *seekPlace) : breakpoints.remove(kSeekTrap);
  }

  // Only what has stopped a GPU thread is switched off: the rest may well be the host's.
  for (const int id : history_.hit) {
    const auto trap = trapWith(id);
    if (trap != traps_.end() && canSpring(*trap)) continue;
    breakpoints.enable(id, false);
    if (trap != traps_.end()) traps_.erase(trap);
  }
  for (const Trap& trap : traps_) breakpoints.enable(trap.id, true);
}

bool GpuDevice::canSpring(const Trap& trap) {
  if (!trap.only || !launch_) return true;
  const GpuThread& thread = *trap.only;
  if (!isInRange(thread, launch_->launch())) return false;
  if (holds(history_.passed, std::pair(trap.id, thread))) {
    const std::optional<SourceLine> line = context_.code.resolve(trap.place);
    if (line && context_.code.runsOncePerThread(*line)) return false;
  }
  const bool wasSeen = holds(history_.seenThreads, thread);
  if (!launch_->visit(thread)) return !wasSeen;
  if (!wasSeen) history_.seenThreads.push_back(thread);
  return true;
}

Event GpuDevice::run(const std::string& command) {
  interrupted_ = false;
  arm();
  if (isInKernel_ && !hasFaulted_) {
    if (std::optional<KernelEvent> waiting = findWaitingThread(launch_->focus())) return *waiting;
  }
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
  if (!stop.record.has("CudaFocus")) return interpretHostStop(std::move(stop));

  enterLaunch(stop.record["CudaFocus"]);
  if (stop.kind == HostStop::Kind::Faulted) return interpretFault(stop);
  if (stop.kind == HostStop::Kind::Breakpoint) return interpretBreakpoint(stop);
  if (!launch_->visit(launch_->focus())) launch_->setFocus(threadOf(stop.record["CudaFocus"]));
  const bool stepped = stop.kind == HostStop::Kind::Stepped;
  return KernelEvent{stepped ? KernelEvent::Kind::Stepped : KernelEvent::Kind::Paused};
}

Event GpuDevice::interpretHostStop(HostStop stop) {
  const bool hasReturned = context_.breakpoints.idOfStop(stop.record) == kLaunchEndBreakpoint;
  if (hasReturned) stop.kind = HostStop::Kind::Interrupted;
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

std::vector<int> GpuDevice::trapsAt(const GpuThread& thread) {
  std::vector<int> ids;
  const std::optional<gdb::Value> frame = launch_->visit(thread);
  if (!frame || !launch_->visitedThreadIsActive()) return ids;
  for (const Trap& trap : traps_) {
    if (trap.only && *trap.only != thread) continue;
    const std::vector<GdbBreakpoints::Location> locations = context_.breakpoints.locations(trap.id);
    if (std::ranges::count(locations, (*frame)["addr"].number(),
                           &GdbBreakpoints::Location::address) == 0) {
      continue;
    }
    const std::string test = gdb::quote("(" + trap.condition + ") ? 1 : 0");
    const auto verdict = trap.condition.empty()
                             ? std::nullopt
                             : context_.host.gdb().attempt("-data-evaluate-expression " + test);
    if (!verdict || (*verdict)["value"].text != "0") ids.push_back(trap.id);
  }
  return ids;
}

std::optional<KernelEvent> GpuDevice::findWaitingThread(const std::optional<GpuThread>& passing) {
  std::vector<GpuThread> candidates;
  std::vector<uint64_t> openToAll;
  for (const Trap& trap : traps_) {
    if (trap.only) {
      appendIfNew(candidates, *trap.only);
    } else if (trap.condition.empty() && !history_.reported.contains(trap.id) &&
               context_.code.resolve(trap.place)) {
      for (const GdbBreakpoints::Location& location : context_.breakpoints.locations(trap.id)) {
        openToAll.push_back(location.address);
      }
    }
  }
  append(candidates, launch_->threadsAt(openToAll));
  for (const GpuThread& thread : candidates) {
    if (thread == passing) continue;
    if (std::optional<KernelEvent> event = springAt(thread)) return event;
  }
  return std::nullopt;
}

std::optional<KernelEvent> GpuDevice::springAt(const GpuThread& thread) {
  std::vector<int> traps = trapsAt(thread);
  if (traps.empty()) return std::nullopt;
  return spring(thread, std::move(traps));
}

KernelEvent GpuDevice::spring(const GpuThread& thread, std::vector<int> traps) {
  launch_->setFocus(thread);
  history_.seenThreads.push_back(thread);
  for (const int id : traps) {
    history_.hit.insert(id);
    history_.reported.insert(id);
    history_.passed.emplace_back(id, thread);
  }
  return {.kind = KernelEvent::Kind::Trapped, .traps = std::move(traps)};
}

Event GpuDevice::interpretBreakpoint(const HostStop& stop) {
  const GpuThread named = threadOf(stop.record["CudaFocus"]);
  const std::optional<int> id = context_.breakpoints.idOfStop(stop.record);
  if (!stop.record.has("bkptno") && breaksOnLaunch_) {
    std::vector<int> traps = trapsAt(named);
    traps.push_back(kEntryTrap);
    return spring(named, std::move(traps));
  }
  if (id) history_.hit.insert(*id);
  if (!history_.reported.empty()) {
    if (std::optional<KernelEvent> event = springAt(launch_->focus())) return *event;
  }
  if (std::optional<KernelEvent> event = springAt(named)) return *event;
  if (std::optional<KernelEvent> event = findWaitingThread(std::nullopt)) return *event;
  if (!launch_->visit(launch_->focus())) launch_->setFocus(named);
  reportProgress();
  return KernelEvent{KernelEvent::Kind::Paused};
}

void GpuDevice::reportProgress() {
  const auto awaited =
      std::ranges::find_if(traps_, [](const Trap& trap) { return trap.only.has_value(); });
  if (awaited == traps_.end()) return;
  context_.listener.onProgress(fmt::format("Waiting for {}: {} of {} blocks have started",
                                           toString(*awaited->only), launch_->startedBlocks(),
                                           launch_->launch().grid.count()));
}

KernelEvent GpuDevice::interpretFault(const HostStop& stop) {
  hasFaulted_ = true;
  const GpuThread thread = threadOf(stop.record["CudaFocus"]);
  const std::string& meaning = stop.record["signal-meaning"].text;
  launch_->setFault(thread, stop.record["filename"].text, stop.record["line"].integer());
  return {
      .kind = KernelEvent::Kind::Faulted,
      .fault = {ruleOfException(meaning), fmt::format("The GPU reports \"{}\" in {}, {}.", meaning,
                                                      launch_->launch().kernel, toString(thread))}};
}

Event GpuDevice::makeMove(StepPlan::Move move) {
  arm();
  const char* command = "-exec-finish";
  if (move.kind != StepPlan::Move::Kind::Finish) {
    // cuda-gdb never returns from a step during which other lanes of the warp meet a breakpoint.
    // So they are off, and a call that may reach one is entered, then finished with them on.
    bool entersCalls = move.kind == StepPlan::Move::Kind::Step;
    for (const Trap& trap : traps_) {
      const std::optional<SourceLine> line = context_.code.resolve(trap.place);
      entersCalls = entersCalls || (line && !context_.code.isInKernelBody(*line));
      context_.breakpoints.enable(trap.id, false);
    }
    command = entersCalls ? "-exec-step" : "-exec-next";
  }
  context_.inspector.select({kFocusedThread, move.level});
  return resume(command);
}

Event GpuDevice::step(Motion motion, int level) {
  using Kind = StepPlan::Move::Kind;
  if (hasFaulted_) return KernelEvent{KernelEvent::Kind::FocusFinished};
  interrupted_ = false;
  const GpuThread thread = launch_->focus();
  const uint64_t launch = launch_->launch().number;
  const StepPlan plan(motion, launch_->stack(kFocusedThread), level);
  for (StepPlan::Move move = plan.first(); move.kind != Kind::Done;) {
    if (move.kind == Kind::Leave) return KernelEvent{KernelEvent::Kind::FocusFinished};
    Event event = makeMove(move);
    const auto* inKernel = std::get_if<KernelEvent>(&event);
    if (inKernel == nullptr || inKernel->kind == KernelEvent::Kind::Trapped ||
        inKernel->kind == KernelEvent::Kind::Faulted) {
      return event;
    }
    // cuda-gdb moves on to another thread, without a word, when the stepping one ends.
    if (launch_->launch().number != launch || launch_->focus() != thread) {
      return KernelEvent{KernelEvent::Kind::FocusFinished};
    }
    if (std::optional<KernelEvent> trapped = springAt(thread)) return *trapped;
    if (interrupted_.exchange(false)) return KernelEvent{KernelEvent::Kind::Paused};
    move = plan.after(launch_->stack(kFocusedThread), inKernel->kind == KernelEvent::Kind::Stepped);
  }
  return KernelEvent{KernelEvent::Kind::Stepped};
}

}  // namespace warpstep::debug
