#include "debug/card_faults.h"

#include <csignal>

#include "debug/fault_hints.h"
#include "debug/finding_stops.h"

namespace warpstep::debug {

Environment CardFaults::watch(Environment environment) {
  run::CardWatchOptions options;
  // A process that no debugger follows would die of the trap.
  if (context_.options.onApiError == OnApiError::Ignore &&
      context_.options.stopsAtDroppedFailures) {
    options.onDroppedFailure = [this](run::CardCall& call, const vgpu::FailedCall& failed) {
      if (!context_.host.debugs(failed.thread)) return;
      std::unique_lock lock(mutex_);
      trappedCall_ = failed;
      lock.unlock();
      call.invoke("raise", {SIGTRAP});
    };
  }
  watch_ = std::make_unique<run::CardWatch>(std::move(options));
  return watch_->environment(std::move(environment));
}

run::AllocationLog CardFaults::allocations() const {
  return watch_ ? watch_->allocations() : run::AllocationLog();
}

std::optional<Fault> CardFaults::findCause(KernelInspector& kernel) const {
  return findBadPointer(kernel, allocations(), run::Reports(sourceMapperOf(context_.options)),
                        context_.host.gdb().programPid());
}

void CardFaults::explain(HostStop& stop) {
  if (stop.fault.rule == "SIGTRAP") {
    const std::lock_guard lock(mutex_);
    const std::optional<vgpu::FailedCall> failed = std::exchange(trappedCall_, std::nullopt);
    if (!failed) return;
    stop.fault = faultOf(*failed);
    if (!stopsOn(context_.options, *failed)) stop.kind = HostStop::Kind::Interrupted;
  } else if (stop.fault.rule == "SIGSEGV" && watch_) {
    const uint64_t address = signalledAddress(context_.host.gdb()).value_or(0);
    if (const auto onDevice = allocations().explain(address)) {
      stop.fault = hostAccessTo(*onDevice, context_.options);
    }
  }
}

std::optional<uint64_t> CardFaults::bytesFrom(uint64_t address) const {
  const run::AllocationLog log = allocations();
  const run::CardAllocation* holder = log.holder(address);
  if (holder == nullptr || holder->isFreed) return std::nullopt;
  return holder->range.end() - address;
}

std::optional<uint64_t> signalledAddress(gdb::Client& gdb) {
  const std::optional<gdb::Value> address = gdb.attempt(
      "-data-evaluate-expression \"(unsigned long)$_siginfo._sifields._sigfault.si_addr\"");
  return address ? std::optional((*address)["value"].number()) : std::nullopt;
}

}  // namespace warpstep::debug
