#include "lsp/cuda/kernel_resources.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/file_stamps.h"
#include "base/text.h"
#include "project/build.h"
#include "ptx/executable.h"
#include "toolchain/probing.h"

namespace warpstep::lsp {
namespace {

constexpr size_t kMostInstances = 12;

/// What `ptxas -v` says of the PTX, compiled as the build did or as a driver would.
std::string assemble(const std::string& ptx, const toolchain::Toolkit& toolkit,
                     const std::stop_token& cancel) {
  const TemporaryFolder folder;
  writeFile(folder.path() / "unit.ptx", ptx);
  const std::string_view target = textBetween(ptx, ".target ", "\n");
  Command command = {.arguments = {toolkit.root / "bin/ptxas", "-v", "unit.ptx",
                                   "-arch=" + std::string(trim(split(target, ',').front()))},
                     .folder = folder.path()};
  if (contains(target, "debug")) command.arguments.emplace_back("-g");
  Captured result = capture(command, {.cancel = cancel, .mergeErrors = true});
  if (!result.termination.succeeded()) {
    command.arguments.emplace_back("--compile-only");  // It calls into another unit.
    result = capture(command, {.cancel = cancel, .mergeErrors = true});
  }
  return result.output;
}

/// The number that precedes `unit` in ptxas's report, which leaves out some that are 0.
std::string figure(std::string_view report, std::string_view unit) {
  const size_t end = report.find(unit);
  if (end == std::string_view::npos) return "0";
  const size_t start = report.find_last_not_of("0123456789", end - 1) + 1;
  return std::string(report.substr(start, end - start));
}

std::string describeInstances(std::string_view log, const std::string& kernel) {
  constexpr std::string_view kStart = "Compiling entry function '";
  std::string text;
  size_t count = 0;
  for (size_t at = log.find(kStart); at != std::string_view::npos && count < kMostInstances;) {
    const size_t next = log.find(kStart, at + 1);
    const std::string_view report = log.substr(at, next - at);
    at = next;
    const std::string signature = demangle(std::string(textBetween(report, "'", "'")));
    const std::string name(functionName(signature));
    if (!("::" + name.substr(0, name.find('<'))).ends_with("::" + kernel)) continue;
    ++count;
    text += fmt::format(
        "\n- `{}` for {}: {} registers, {} bytes of static shared memory, {} bytes of stack, "
        "spills of {} bytes stored and {} loaded",
        name, textBetween(report, "' for '", "'"), figure(report, " registers"),
        figure(report, " bytes smem"), figure(report, " bytes stack frame"),
        figure(report, " bytes spill stores"), figure(report, " bytes spill loads"));
  }
  return text;
}

}  // namespace

std::string describeKernelResources(const fs::path& source, const std::string& kernel,
                                    const toolchain::Toolkit& toolkit,
                                    const std::stop_token& cancel) {
  try {
    const fs::path executable = project::lastBuiltExecutable(source).value_or("");
    if (executable.empty())
      return "Build the program to see this kernel's use of the GPU's resources.";
    const Record log = toolchain::remember("ptxas", {executable, stampOf(executable)}, [&] {
      std::string reports;
      for (const std::string& ptx : ptx::readPtx(executable))
        reports += assemble(ptx, toolkit, cancel);
      return Record{reports};
    });
    const std::string instances = describeInstances(log.at(0), kernel);
    if (instances.empty()) return "This kernel was not in the last build.";
    return (ptx::inspectExecutable(executable).deviceDebugInfo
                ? "In the last build, for debugging (`warpstep build --release` gives the "
                  "optimised "
                  "figures):\n"
                : "In the last build:\n") +
           instances;
  } catch (const std::exception& error) {
    return std::string("The last build cannot be read: ") + error.what();
  }
}

}  // namespace warpstep::lsp
