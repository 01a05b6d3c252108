#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debug/device_code.h"
#include "gdb/client.h"

namespace warpstep::debug {

/// Lets gdb work with the virtual GPU's memory from a host frame.
///
/// The program cannot touch the pages that it keeps free for the device, but a debugger can, and
/// would read zeros. So the bytes that an expression needs are copied there first, and what it
/// assigns is copied back.
class DeviceMirror {
 public:
  /// Where a `__device__`, `__constant__` or `__managed__` variable is.
  struct Home {
    uint64_t address = 0;
    bool isManaged = false;
  };

  struct Device {
    std::function<bool(uint64_t address)> holds;
    /// These throw Error for bytes that are not inside one allocation.
    std::function<std::string(uint64_t address, size_t size)> read;
    std::function<void(uint64_t address, std::string_view bytes)> write;
    /// One for each loaded module that has a variable of this qualified name.
    std::function<std::vector<Home>(const std::string& name)> homesOf;
  };

  DeviceMirror(gdb::Client& gdb, const DeviceCode& code, Device device)
      : gdb_(gdb), code_(code), device_(std::move(device)) {}

  /// Copies what the expression reads in gdb's selected frame, and returns the form that gdb is to
  /// evaluate. Throws gdb::CommandError for what the device does not have.
  std::string prepare(const std::string& expression);
  /// Gives the device what gdb has changed since `prepare`.
  void keepChanges();

  bool holds(uint64_t address) const { return device_.holds(address); }

 private:
  struct Copy {
    uint64_t address;
    std::string bytes;
  };

  std::optional<std::string> standInFor(const std::string& name);
  std::optional<std::string> elementsOf(const std::string& name);
  void copy(const std::string& object, bool mustExist);

  gdb::Client& gdb_;
  const DeviceCode& code_;
  Device device_;
  std::vector<Copy> copies_;
};

}  // namespace warpstep::debug
