#pragma once

// Programs that warpstep did not start, for the tests of the terminal and of DAP.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/process.h"
#include "support/cases.h"

namespace warpstep::test {

/// Unpacks one of tests/debug/cores into `folder`. They are of debug/programs/crash.cu, built in
/// /src, on an H200 with CUDA 13.0.
fs::path unpackedCore(const std::string& name, const TemporaryFolder& folder);

/// debug/programs/endless.cu on a real GPU. Waits throw Error if the program ends first.
class EndlessProgram {
 public:
  EndlessProgram();

  /// Returns its process once its kernel has been launched.
  pid_t start();
  /// Starts it under cuda-gdbserver, with no wait in its kernel, and returns "HOST:PORT".
  std::string serve();
  /// Whether it runs to a clean end.
  bool succeeds();

  const fs::path& source() const { return source_; }

 private:
  void spawn(const std::vector<std::string>& command);
  void readMore();

  fs::path source_;
  std::string executable_;
  Pipe output_ = makePipe();
  std::string printed_;
  std::optional<Process> process_;
};

}  // namespace warpstep::test
