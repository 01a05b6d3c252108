#include "toolchain/debuggers.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/file_stamps.h"
#include "base/text.h"
#include "toolchain/probing.h"

namespace warpstep::toolchain {
namespace {

/// Notes a debugger that does not start, with its own words, in `failures`.
bool starts(const fs::path& debugger, std::string& failures) {
  const Record key = {debugger, stampOf(debugger), stampOf("/etc/ld.so.cache"),
                      environmentValue("LD_LIBRARY_PATH")};
  const auto tryIt = [&]() -> Record {
    const Captured answer = ask({debugger, "--nx", "--version"});
    if (answer.termination.succeeded() && contains(answer.output, "GNU gdb")) return {"starts"};
    const std::vector<std::string_view> lines = splitLines(trim(answer.output));
    failures += fmt::format("\n  {}: {}", debugger.string(),
                            lines.empty() ? "it ended without a word" : lines.back());
    return {};
  };
  return !remember("debugger", key, tryIt).empty();
}

/// NVIDIA's `cuda-gdb` is a script that picks a binary by Python version, and may find none.
std::optional<fs::path> firstThatStarts(std::initializer_list<const char*> names,
                                        std::string& failures) {
  for (const char* name : names) {
    for (const fs::path& debugger : findInstalled(name)) {
      if (starts(debugger, failures)) return debugger;
    }
  }
  return std::nullopt;
}

std::string ncursesAdvice(std::string_view failures) {
  if (!contains(failures, "libtinfo.so.5") && !contains(failures, "libncursesw.so.5")) return {};
  return "This cuda-gdb needs ncurses 5 (the packages libtinfo5 and libncursesw5). ";
}

}  // namespace

fs::path findHostDebugger() {
  std::string failures;
  if (auto found = firstThatStarts({"gdb", "cuda-gdb", "cuda-gdb-minimal"}, failures)) {
    return *found;
  }
  throw Error(failures.empty() ? "gdb is not installed" : "no gdb starts. Tried:" + failures,
              "Install it with `sudo apt install gdb` or `conda install -c conda-forge gdb`.");
}

fs::path findCudaDebugger() {
  std::string failures;
  if (auto found = firstThatStarts({"cuda-gdb", "cuda-gdb-minimal"}, failures)) return *found;
  throw Error(failures.empty() ? "cuda-gdb is not on PATH, nor in CUDA_HOME, /usr/local/cuda or " +
                                     (dataFolder() / "tools").string()
                               : "no cuda-gdb starts. Tried:" + failures,
              ncursesAdvice(failures) +
                  "Install NVIDIA's cuda-gdb package, or `conda install -c conda-forge cuda-gdb`.");
}

}  // namespace warpstep::toolchain
