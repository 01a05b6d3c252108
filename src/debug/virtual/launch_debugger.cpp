// The half of LaunchDebugger that runs the launch.

#include "debug/virtual/launch_debugger.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "debug/virtual/stepper.h"
#include "debug/virtual/trap_table.h"
#include "ptx/dwarf/names.h"

namespace warpstep::debug {
namespace {

using Kind = KernelEvent::Kind;

constexpr vgpu::LaneMask kAllLanes = ~vgpu::LaneMask{0};

LaunchInfo infoOf(const vgpu::LaunchRequest& request) {
  static std::atomic<uint64_t> launches = 0;
  return {++launches, ptx::dwarf::sourceName(std::string(request.kernel->function().name)),
          request.grid, request.block};
}

TrapTable::Filter always(vgpu::LaneMask lanes) {
  return [lanes](const ArmedTrap&) { return lanes; };
}

}  // namespace

LaunchDebugger::LaunchDebugger(vgpu::LaunchRequest request, DeviceCode& code)
    : launch_(std::move(request)),
      code_(code),
      info_(infoOf(launch_.request())),
      context_(std::make_unique<LaunchContext>(launch_.request(), code)) {}

LaunchDebugger::~LaunchDebugger() = default;

void LaunchDebugger::interrupt() {
  launch_.interrupt();
}

vgpu::LaunchResult LaunchDebugger::outcome() const {
  return {.fault = launch_.fault(), .wasCancelled = !isOver_};
}

bool LaunchDebugger::hasFocus() const {
  return focus_ && isUnderWay(*focus_);
}

bool LaunchDebugger::exists(const GpuThread& thread) const {
  return info_.grid.contains(thread.block) && info_.block.contains(thread.thread);
}

bool LaunchDebugger::isUnderWay(const GpuThread& thread) const {
  if (!exists(thread)) return false;
  const vgpu::ThreadState state = launch_.stateOf(thread);
  return state == vgpu::ThreadState::Running || state == vgpu::ThreadState::AtBarrier;
}

void LaunchDebugger::setFocus(const GpuThread& thread) {
  if (!isUnderWay(thread)) throw Error(toString(thread) + " is not running");
  focus_ = thread;
  if (standstill_) standstill_->visitedLanes |= focusIn(*launch_.currentWarp());
}

vgpu::LaneMask LaunchDebugger::focusIn(const vgpu::WarpView& warp) const {
  return focus_ ? maskOf(*focus_, warp, info_.block) : 0;
}

KernelEvent LaunchDebugger::run(Motion motion, int frameLevel, const std::vector<Trap>& traps) {
  if (isOver_) return {.kind = Kind::Ended};
  if (!traps_ || traps_->traps() != traps) {
    traps_ = std::make_unique<TrapTable>(traps, *context_, code_);
  }
  return motion == Motion::Continue ? continueToTrap() : step(motion, frameLevel);
}

KernelEvent LaunchDebugger::continueToTrap() {
  if (std::optional<KernelEvent> event = springAtStandstill(kAllLanes)) return *event;
  const std::optional<GpuThread> watched = threadToWatch();
  if (watched && launch_.stateOf(*watched) == vgpu::ThreadState::Finished) {
    reportedFinished_.push_back(*watched);
    return {.kind = Kind::FocusFinished};
  }
  launch_.setMarks(traps_->points());
  launch_.traceWarpOf(std::nullopt);
  const TrapTable::Filter anyLane = always(kAllLanes);
  const vgpu::Halt halt = runWatching(watched, [&](const vgpu::WarpView& warp) {
    return traps_->spring(warp, anyLane, 0).has_value();
  });
  if (halt != vgpu::Halt::Stopped) return reportHalt(halt);
  const vgpu::WarpView warp = *launch_.currentWarp();
  return reportTraps(*traps_->spring(warp, anyLane, focusIn(warp)));
}

KernelEvent LaunchDebugger::step(Motion motion, int frameLevel) {
  const ThreadFrame from = frameAt(frameLevel);
  Stepper stepper(*context_, motion, from, focusedThread().depth());
  const unsigned lane = focusedThread().lane();
  const TrapTable::Filter focusOnly = always(vgpu::LaneMask{1} << lane);

  if (standstill_ &&
      (focusIn(*launch_.currentWarp()) & launch_.currentWarp()->activeLanes()) != 0) {
    if (std::optional<KernelEvent> event = springAtStandstill(vgpu::LaneMask{1} << lane))
      return *event;
    // An inlined call that starts at this very instruction is entered without running.
    if (motion == Motion::StepInto && frameLevel == 0) {
      const LineTable& lines = from.function->lines();
      for (const StopSite& site : from.function->sitesAt(from.instruction)) {
        const bool isDeeper = site.spot != from.spot && lines.isWithin(site.spot, from.spot);
        if (!isDeeper || !lines.spot(site.spot).isUsers()) continue;
        standstill_->spot = site.spot;
        return {.kind = Kind::Stepped};
      }
    }
  }

  launch_.setMarks({});
  launch_.traceWarpOf(focus_);
  std::optional<SpotId> end;
  std::optional<Springing> springing;
  std::exception_ptr failure;
  const vgpu::Halt halt = runWatching(focus_, [&](const vgpu::WarpView& warp) {
    if ((focusIn(warp) & warp.activeLanes()) == 0) return false;
    try {
      springing = traps_->spring(warp, focusOnly, 0);
      end = stepper.endsAt(warp.point(), warp.thread(lane).depth());
    } catch (const Error&) {
      failure = std::current_exception();
    }
    return springing || end || failure;
  });
  if (failure) std::rethrow_exception(failure);
  if (halt != vgpu::Halt::Stopped) return reportHalt(halt);
  if (springing) return reportTraps(*springing);
  const vgpu::WarpView warp = *launch_.currentWarp();
  standstill_ = {.point = warp.point(), .spot = *end, .visitedLanes = focusIn(warp)};
  return {.kind = Kind::Stepped};
}

vgpu::Halt LaunchDebugger::runWatching(const std::optional<GpuThread>& thread,
                                       const vgpu::Observer& observer) {
  launch_.watchExitOf(thread);
  standstill_.reset();
  const vgpu::Halt halt = launch_.run(observer);
  if (halt == vgpu::Halt::ThreadExited) reportedFinished_.push_back(*thread);
  return halt;
}

/// The launch does not ask twice about an instruction, yet a stop there has shown one thread on
/// one line. Other lanes, and inlined calls that start there, may still have traps to spring.
std::optional<KernelEvent> LaunchDebugger::springAtStandstill(vgpu::LaneMask lanes) {
  if (!standstill_) return std::nullopt;
  const vgpu::WarpView warp = *launch_.currentWarp();
  const LineTable& lines = context_->mapOf(*standstill_->point.function).lines();
  const std::optional<Springing> springing = traps_->spring(
      warp,
      [&](const ArmedTrap& armed) -> vgpu::LaneMask {
        const Trap& trap = *armed.trap;
        if (std::ranges::count(standstill_->reported, trap) > 0) return 0;
        if (!lines.isWithin(standstill_->spot, armed.spot)) return lanes;
        const bool picksThread = trap.only || armed.condition;
        return picksThread ? lanes & ~standstill_->visitedLanes : 0;
      },
      focusIn(warp));
  return springing ? std::optional(reportTraps(*springing)) : std::nullopt;
}

KernelEvent LaunchDebugger::reportTraps(const Springing& springing) {
  const vgpu::WarpView warp = *launch_.currentWarp();
  focus_ = warp.thread(springing.lane).id();
  if (!standstill_) standstill_ = {.point = warp.point()};
  standstill_->spot = springing.spot;
  standstill_->visitedLanes |= focusIn(warp);
  KernelEvent event{.kind = Kind::Trapped, .conditionError = springing.conditionError};
  for (const Trap* trap : springing.traps) {
    event.traps.push_back(trap->id);
    standstill_->reported.push_back(*trap);
  }
  return event;
}

KernelEvent LaunchDebugger::reportHalt(vgpu::Halt halt) {
  if (halt == vgpu::Halt::ThreadExited) return {.kind = Kind::FocusFinished};
  if (halt == vgpu::Halt::Interrupted) {
    if (const std::optional<vgpu::WarpView> warp = launch_.currentWarp(); warp && !hasFocus()) {
      const vgpu::LaneMask lanes = warp->activeLanes();
      focus_ = warp->thread(lanes != 0 ? std::countr_zero(lanes) : 0).id();
    }
    return {.kind = Kind::Paused};
  }
  isOver_ = true;
  if (halt == vgpu::Halt::Ended) return {.kind = Kind::Ended};
  const vgpu::Fault& fault = *launch_.fault();
  focus_ = fault.thread;
  return {.kind = Kind::Faulted,
          .fault = {std::string(vgpu::ruleId(fault.kind)), vgpu::describe(fault)}};
}

std::optional<GpuThread> LaunchDebugger::threadToWatch() const {
  for (const Trap& trap : traps_->traps()) {
    if (trap.only && exists(*trap.only) && std::ranges::count(reportedFinished_, *trap.only) == 0) {
      return trap.only;
    }
  }
  return std::nullopt;
}

}  // namespace warpstep::debug
