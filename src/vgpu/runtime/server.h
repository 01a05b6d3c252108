#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "base/process.h"
#include "vgpu/runtime/server_options.h"

namespace warpstep::vgpu {

/// A virtual GPU: answers the CUDA calls of every process that is started with `environment()`,
/// and of its descendants. Each process gets memory of its own. Any thread may call any method,
/// also from a callback, and also while the program is stopped.
class Server {
 public:
  /// Throws Error if the shim is missing or no socket can be made.
  explicit Server(ServerOptions options = {});
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  /// Cancels all launches, ends the processes that still use it, and waits for callbacks to return.
  ~Server();

  /// `given`, the user's own changes to the environment, together with those that the shim needs.
  Environment environment(Environment given = {}) const;

  /// The device memory of `process`, or with 0 of the newest that uses CUDA. Null if there is none.
  std::shared_ptr<DeviceMemory> memory(pid_t process = 0) const;

  /// Nothing unless `address` lies in the range that `process` keeps for the device.
  std::optional<DeviceAddress> explainAddress(uint64_t address, pid_t process = 0) const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace warpstep::vgpu
