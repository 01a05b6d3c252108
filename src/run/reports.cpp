#include "run/reports.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>

#include "base/signal_names.h"
#include "base/text.h"
#include "findings/source_line.h"

namespace warpstep::run {
namespace {

using findings::Finding;
using findings::Location;

constexpr uint64_t kNullRange = uint64_t{1} << 16;

/// All that one line has leaked.
struct LeakingLine {
  Location location;
  std::string call;
  uint64_t bytes = 0;
  uint64_t count = 0;
};

std::string_view releaseFor(std::string_view call) {
  if (call == "cudaMallocHost" || call == "cudaHostAlloc") return "cudaFreeHost";
  if (call == "cudaMallocMipmappedArray") return "cudaFreeMipmappedArray";
  if (call == "cudaCreateTextureObject") return "cudaDestroyTextureObject";
  if (call == "cudaCreateSurfaceObject") return "cudaDestroySurfaceObject";
  return call.ends_with("Array") ? "cudaFreeArray" : "cudaFree";
}

Finding findingOf(const LeakingLine& line) {
  const std::string pieces = line.count > 1 ? fmt::format(" in {} allocations", line.count) : "";
  return {
      .rule = "leak",
      .level = findings::Level::Warning,
      .message = fmt::format("{} bytes{} from {} are never freed", line.bytes, pieces, line.call),
      .location = line.location,
      .cure = fmt::format("Call {} when the memory is no longer needed{}.", releaseFor(line.call),
                          line.count > 1 ? ", or allocate once and use it again" : "")};
}

std::string crashText(const vgpu::HostCrash& crash) {
  if (crash.signal == SIGFPE) return "the host divides an integer by zero";
  if (crash.signal != SIGSEGV) return "the host gets " + signalText(crash.signal);
  if (crash.isStackOverflow) return "the host's stack overflows";
  const char* verb = crash.isWrite ? "writes" : "reads";
  return crash.address < kNullRange
             ? fmt::format("the host {} through a null or invalid pointer", verb)
             : fmt::format("the host {} at {:#x}, where it may not", verb, crash.address);
}

std::string lineAt(const Location& location) {
  return findings::sourceLine(location.file, location.start.line).value_or("");
}

bool releasesMemory(const Location& location) {
  const std::string line = lineAt(location);
  const std::string_view code = trim(line);
  return std::ranges::any_of(std::array{"free(", "std::free(", "delete ", "delete["},
                             [&](const char* start) { return code.starts_with(start); });
}

bool onlyReleaseCanAbort(std::string_view line) {
  line = line.substr(0, line.find("//"));
  const auto isInLine = [&](const char* part) { return contains(line, part); };
  return std::ranges::any_of(std::array{" free(", "\tfree(", ":free(", "delete ", "delete["},
                             isInLine) &&
         std::ranges::none_of(std::array{"assert", "abort", "throw", "\""}, isInLine);
}

/// Cooperative groups trap where the launch has given them no means to synchronise the grid.
bool lacksCooperativeLaunch(const vgpu::Fault& fault, const Location& location) {
  return fault.kind == vgpu::FaultKind::Trap && contains(lineAt(location), "sync") &&
         std::ranges::any_of(fault.stack, [](const vgpu::SourcePlace& place) {
           return contains(place.file, "/cooperative_groups");
         });
}

}  // namespace

Location Reports::locationOf(const vgpu::SourcePlace& place) const {
  if (place.file.empty()) return {};
  return {mapSource_(fs::path(place.file).lexically_normal()), {static_cast<int>(place.line)}};
}

Location Reports::locationOf(const vgpu::CallStack& stack) const {
  return locationOf(vgpu::locate(stack).value_or(vgpu::SourcePlace()));
}

void Reports::addCause(Finding& finding, const vgpu::CallStack& stack, std::string message) const {
  Location location = locationOf(stack);
  if (!location.file.empty()) finding.causes.push_back({std::move(location), std::move(message)});
}

Finding Reports::fault(vgpu::Fault fault, const vgpu::CallStack& launchedAt) const {
  Finding finding{.rule = std::string(ruleId(fault.kind)),
                  .location = locationOf(fault.place),
                  .culprit = findings::Culprit{.kernel = fault.kernel, .thread = fault.thread}};
  fault.place.file.clear();
  const std::string words = describe(fault);
  const size_t end = words.find('\n');
  finding.message = words.substr(0, end);
  if (end != std::string::npos) finding.cure = words.substr(end + 1);
  if (lacksCooperativeLaunch(fault, finding.location)) {
    finding.cure =
        "A whole grid can synchronise only if it was launched with cudaLaunchCooperativeKernel, "
        "not with <<<…>>>.";
  }
  addCause(finding, launchedAt, "launched here");
  return finding;
}

Finding Reports::unseenFailure(const vgpu::FailedCall& failed) const {
  const std::string times = failed.count > 1 ? fmt::format(" {} times", failed.count) : "";
  return {.rule = "api-error",
          .message = fmt::format("{} failed{} with {}: {}", failed.name, times, failed.error,
                                 failed.explanation),
          .location = locationOf(failed.stack),
          .cure = failed.name.starts_with("the launch")
                      ? "The kernel did not run, and the program never noticed. Check "
                        "cudaGetLastError() after each launch."
                      : "The program never noticed. Check what each CUDA call returns."};
}

Finding Reports::lastFailure(const vgpu::FailedCall& failed) const {
  return {.level = findings::Level::Note,
          .message = fmt::format("before the program ended, {} failed with {}: {}", failed.name,
                                 failed.error, failed.explanation),
          .location = locationOf(failed.stack)};
}

Finding Reports::crash(const vgpu::HostCrash& crash,
                       const std::optional<vgpu::DeviceAddress>& onDevice) const {
  Finding finding{.rule = onDevice ? "host-access" : "host-crash",
                  .location = locationOf(crash.stack)};
  if (onDevice) {
    finding.message =
        fmt::format("the host {} {}", crash.isWrite ? "writes" : "reads", onDevice->description);
    finding.cure =
        releasesMemory(finding.location)
            ? "Memory from cudaMalloc is released with cudaFree, not with free or delete."
            : onDevice->cure;
    addCause(finding, onDevice->allocatedAt, "allocated here");
    return finding;
  }
  finding.message = crashText(crash);
  if (crash.signal == SIGSEGV && crash.isStackOverflow) {
    finding.cure =
        "Put big arrays on the heap (std::vector, new or malloc), and look for recursion that "
        "never ends.";
  }
  return finding;
}

std::optional<Finding> Reports::abort(const vgpu::CallStack& stack) const {
  Location location = locationOf(stack);
  if (!onlyReleaseCanAbort(" " + lineAt(location))) return std::nullopt;
  return Finding{
      .rule = "host-crash",
      .message = "the C library refuses to release this memory",
      .location = std::move(location),
      .cure =
          "Memory from cudaMallocManaged goes to cudaFree, and that from cudaMallocHost to "
          "cudaFreeHost. If it is from malloc or new, look for a second release, or for a loop or "
          "a cudaMemcpy that writes past the end of a host array."};
}

std::vector<Finding> Reports::leaks(std::span<const vgpu::Leak> leaks) const {
  std::vector<LeakingLine> lines;
  // Reading debug information is slow, and a loop leaks many times from one stack.
  std::map<std::vector<uint64_t>, Location> located;
  vgpu::KnownFrames frames;
  for (const vgpu::Leak& leak : leaks) {
    std::vector<uint64_t> key;
    for (const vgpu::HostFrame& frame : leak.allocatedAt) key.push_back(frame.offset);
    if (!located.contains(key)) {
      located[key] = locationOf(locate(leak.allocatedAt, frames).value_or(vgpu::SourcePlace()));
    }
    const Location& location = located[key];
    if (location.file.empty()) continue;
    auto line = std::ranges::find_if(lines, [&](const LeakingLine& other) {
      return other.location.file == location.file && other.location.start == location.start;
    });
    if (line == lines.end()) line = lines.insert(line, {location, leak.call});
    line->bytes += leak.bytes;
    ++line->count;
  }
  std::vector<Finding> found(lines.size());
  std::ranges::transform(lines, found.begin(), findingOf);
  return found;
}

std::string Reports::refusal(const Error& error, const vgpu::CallStack& stack) const {
  std::string text = "warpstep: " + describe(error) + "\n";
  const Location location = locationOf(stack);
  if (location.file.empty()) return text;
  const int line = location.start.line;
  text += fmt::format("{}:{}: note: needed here\n", displayPath(location.file), line);
  const std::optional<std::string> quoted = findings::sourceLine(location.file, line);
  return quoted ? fmt::format("{}{:>5} | {}\n", text, line, *quoted) : text;
}

std::string signalText(int number) {
  const std::string_view name = signalAbbreviation(number);
  if (name.empty()) return fmt::format("signal {}", number);
  return fmt::format("SIG{} ({})", name, ::strsignal(number));
}

}  // namespace warpstep::run
