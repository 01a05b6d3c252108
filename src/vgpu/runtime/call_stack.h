#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "vgpu/launch/code_point.h"

namespace warpstep::vgpu {

/// An instruction of host code, in terms that outlast its process.
struct HostFrame {
  std::shared_ptr<const std::string> file;  ///< The executable or shared library.
  uint64_t offset = 0;                      ///< Into that file.
};

/// Innermost first.
using CallStack = std::vector<HostFrame>;

/// The innermost place that is in the user's own source, not in the toolkit's or the system's
/// headers. Reads debug information, so it is for reports only. Nothing without line information.
std::optional<SourcePlace> locate(const CallStack& stack);

/// What has been read so far, by file and offset.
using KnownFrames = std::map<std::pair<std::string, uint64_t>, std::vector<SourcePlace>>;
/// For many stacks, which mostly have frames in common.
std::optional<SourcePlace> locate(const CallStack& stack, KnownFrames& known);

/// Which file each piece of a living process's code comes from. Any thread may use it.
class CodeMap {
 public:
  explicit CodeMap(pid_t process) : process_(process) {}

  CallStack stackOf(std::span<const uint64_t> returnAddresses);
  /// To be called when a library may have been loaded or unloaded.
  void forget();

 private:
  struct Mapping {
    uint64_t begin = 0;
    uint64_t end = 0;
    HostFrame start;
  };

  void readMappings();
  std::optional<HostFrame> frameAt(uint64_t address) const;

  pid_t process_;
  std::mutex mutex_;
  std::vector<Mapping> mappings_;
};

}  // namespace warpstep::vgpu
