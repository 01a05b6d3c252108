#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/coordinates.h"
#include "vgpu/launch/code_point.h"
#include "vgpu/memory/device_memory.h"

namespace warpstep::vgpu {

enum class FaultKind : uint8_t {
  InvalidPointer,  ///< Null or a host pointer; also a bad function pointer or `free`.
  OutOfBounds,
  UseAfterFree,
  Misaligned,
  StackOverflow,
  Assertion,
  Trap,
  Deadlock,     ///< Threads wait at barriers that can never complete.
  Unsupported,  ///< The virtual GPU's shortcoming, not the program's: exit status 125.
};

enum class AccessKind : uint8_t { Read, Write, Atomic };

struct Access {
  AccessKind kind = AccessKind::Read;
  uint32_t size = 0;
  ptx::Space space = ptx::Space::Global;  ///< Where the address points; never Generic.
  uint64_t address = 0;                   ///< Generic.
};

/// What a failed `assert` says of itself.
struct FailedAssertion {
  std::string expression;
  std::string file;
  uint32_t line = 0;
  std::string function;
};

/// Why a launch cannot go on.
struct Fault {
  FaultKind kind = FaultKind::Trap;
  std::string kernel;  ///< Demangled, without parameters.
  GpuThread thread;    ///< The first guilty one in the canonical schedule.
  CodePoint point;
  /// The guilty thread's calls, innermost first, inlined ones included.
  std::vector<SourcePlace> stack;
  /// The innermost of them that is not in the toolkit's or the system's headers.
  SourcePlace place;

  std::optional<Access> access;
  /// The allocation nearest to a global access. For a shared one, the nearest variable, and for a
  /// local one, the thread's stack: of those only `range` and `name` are set.
  std::optional<Allocation> nearest;
  std::optional<FailedAssertion> assertion;
  /// What is unsupported, or what the fields above cannot say.
  std::string detail;
};

/// The `ruleId`, such as "out-of-bounds". A stack overflow is that too, a trap is "assertion", and
/// Unsupported, which is no finding, gives "unsupported".
std::string_view ruleId(FaultKind kind);

/// For users: what happened, in which thread and where, then the likely cure on a line of its own.
std::string describe(const Fault& fault);

}  // namespace warpstep::vgpu
