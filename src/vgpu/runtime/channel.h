#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/unique_fd.h"
#include "shim/protocol.h"

namespace warpstep::vgpu::runtime {

/// Thrown where the program has ended, or the server is closing, in the middle of a call.
struct ProcessGone {};

/// The server's end of one connection to the shim. Orders that need no answer travel with the next
/// that does. Every method but `close` belongs to the connection's thread.
class Channel {
 public:
  using Kind = shim::Order::Kind;
  using Operands = std::array<uint64_t, 4>;

  Channel(UniqueFd socket, pid_t process) : socket_(std::move(socket)), process_(process) {}

  pid_t process() const { return process_; }
  /// Makes whatever waits on the connection throw ProcessGone.
  void close() const;

  shim::Request nextRequest();
  /// Sends what was posted, and returns when the connection has closed.
  void awaitEnd();

  void post(Kind kind, const Operands& operands = {}, std::string_view bytes = {});
  void flush();
  uint64_t ask(Kind kind, const Operands& operands = {}, std::string_view bytes = {});
  /// Gives errno or 0.
  int mapFile(int file, uint64_t address, uint64_t size, uint64_t offset);
  std::vector<uint64_t> backtrace();

  // The program's memory. A bad address crashes the program, as it does in the real runtime.
  void read(uint64_t address, std::span<std::byte> into);
  void write(uint64_t address, std::span<const std::byte> bytes);
  /// Reads directly, without the program's help. False at a bad address or without the right to.
  bool peek(uint64_t address, std::span<std::byte> into) const;

 private:
  void send(std::string_view bytes) const;
  void receive(void* into, size_t size) const;

  UniqueFd socket_;
  pid_t process_;
  std::string posted_;
};

}  // namespace warpstep::vgpu::runtime
