#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "debug/device.h"
#include "run/card/card_watch.h"

namespace warpstep::debug {

/// Explains what goes wrong on a card, from the program's calls as the shim has seen them.
class CardFaults {
 public:
  explicit CardFaults(const DeviceContext& context) : context_(context) {}

  /// For a program that warpstep starts. Of any other, nothing is known.
  Environment watch(Environment environment);

  /// What makes an address illegal in the focused thread, if that can be told.
  std::optional<Fault> findCause(KernelInspector& kernel) const;
  /// Names a touch of device memory, and a failed call whose result is dropped.
  void explain(HostStop& stop);
  std::optional<uint64_t> bytesFrom(uint64_t address) const;

 private:
  run::AllocationLog allocations() const;

  DeviceContext context_;
  std::mutex mutex_;
  std::optional<vgpu::FailedCall> trappedCall_;
  std::unique_ptr<run::CardWatch> watch_;
};

/// The address that made the stopped thread get its signal.
std::optional<uint64_t> signalledAddress(gdb::Client& gdb);

}  // namespace warpstep::debug
