#pragma once

// What the shim, inside the user's program, and warpstep say to each other over a socket.
//
// The shim knows no CUDA function's meaning. It sends a call's name with the raw argument registers
// and stack words, and then carries out orders until one says what to return. A connection serves
// one call at a time.

#include <array>
#include <cstdint>

namespace warpstep::shim {

/// Holds the name of warpstep's socket in the abstract namespace.
inline constexpr const char* kSocketVariable = "WARPSTEP_SOCKET";
inline constexpr int kFailureStatus = 125;

// Calls that the shim makes on its own.

/// (token of kForkCall or 0) returns the session. Its connection then stays open and silent, so
/// that each side learns when the other has gone.
inline constexpr const char* kOpenCall = "warpstep.open";
/// () returns a token with which the child takes over what the parent has registered.
inline constexpr const char* kForkCall = "warpstep.fork";
/// (signal, address, is a write, stack pointer)
inline constexpr const char* kCrashCall = "warpstep.crash";
/// () never returns: the thread of `Order::Kind::StartThread` awaits `Invoke` orders.
inline constexpr const char* kServeCall = "warpstep.serve";

using Registers = std::array<uint64_t, 6>;
using FunctionName = std::array<char, 96>;
/// Return addresses, innermost first, ended by 0 if there are fewer.
using Backtrace = std::array<uint64_t, 32>;

struct Request {
  FunctionName name;
  Registers registers;
  std::array<uint64_t, 20> stack;  ///< Enough for the longest argument list in cuBLAS.
  uint64_t returnAddress;
  uint64_t launchSite;  ///< Where the `<<<…>>>` stands that led to this call; else 0.
  uint64_t session;
  uint64_t threadSerial;  ///< Unlike `threadId`, never used twice.
  int32_t threadId;
  int32_t cudaMajor;  ///< Of the runtime that the program called; 0 for any other library.
};

struct Order {
  /// "Bytes" follow the order; an "answer" is 64 bits unless said otherwise.
  enum class Kind : uint64_t {
    Return,        ///< (value)
    Exit,          ///< (status)
    Read,          ///< (address, size), answered with those bytes.
    Write,         ///< (address, size), bytes.
    Print,         ///< (1 or 2 for stdout or stderr, size), bytes.
    Keep,          ///< (0, size), bytes. Answer: the address of a lasting copy.
    Reserve,       ///< (address, size) without access. Answer: errno or 0.
    Map,           ///< (address, size, offset) of the file sent with it. Answer: errno or 0.
    Trace,         ///< Answered with a Backtrace.
    StartThread,   ///< Answer: errno or 0.
    Invoke,        ///< (function, three arguments). Answer: 0 once it has returned.
    CatchCrashes,  ///< Makes kCrashCall before a signal ends the program.
  };

  Kind kind;
  std::array<uint64_t, 4> operands;
};

}  // namespace warpstep::shim
