#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/unique_fd.h"

namespace warpstep {

/// Changes to the inherited environment. No value means that the variable is removed.
using Environment = std::map<std::string, std::optional<std::string>>;

/// A program to start. No shell is involved, so every argument stays text.
struct Command {
  std::vector<std::string> arguments;  ///< The first is the program: a path, or a name on PATH.
  fs::path folder;                     ///< Empty for the current one.
  Environment environment;
};

struct SpawnOptions {
  /// The child's descriptor N is our `descriptors[N]`; -1 gives it /dev/null.
  std::vector<int> descriptors = {0, 1, 2};
  /// In a session of its own a child gets no signal from the terminal, and its descendants are
  /// killed with it.
  bool ownSession = true;
};

/// How a process ended.
struct Termination {
  int exitCode = 0;
  int signal = 0;

  bool succeeded() const { return exitCode == 0 && signal == 0; }
  /// As a shell reports it.
  int status() const { return signal != 0 ? 128 + signal : exitCode; }
};

/// A child that never outlives this object, nor warpstep however that ends.
class Process {
 public:
  /// Throws Error if the program cannot be started.
  explicit Process(const Command& command, const SpawnOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }

  /// Reaches the whole process group of a child with its own session. Any thread may call it.
  void signal(int number) const;

  Termination wait();
  /// Nothing if the child still runs after `limit`.
  std::optional<Termination> waitFor(std::chrono::milliseconds limit);

 private:
  std::optional<Termination> collect(int flags);

  pid_t pid_ = -1;
  bool ownSession_;
  std::optional<Termination> termination_;
};

struct CaptureOptions {
  std::stop_token cancel;  ///< Ends the child; `capture` then throws `interruptedError()`.
  std::optional<std::chrono::milliseconds> limit;  ///< Past it `capture` throws Error.
  std::string input;
  bool mergeErrors = false;  ///< Standard error goes into `output` too, in order.
  std::function<void(std::string_view)> onOutput;  ///< Gets each piece of `output` as it comes.
};

struct Captured {
  Termination termination;
  std::string output;
  std::string errors;
};

/// Runs a command to its end and collects what it prints.
Captured capture(const Command& command, const CaptureOptions& options = {});

/// Looks an executable up on PATH; a name with a slash is only tested.
std::optional<fs::path> findProgram(const std::string& name);

}  // namespace warpstep
