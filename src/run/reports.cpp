#include "run/reports.h"

#include <fmt/core.h>

#include <csignal>
#include <cstring>

#include "base/text.h"

namespace warpstep::run {
namespace {

constexpr uint64_t kNullRange = uint64_t{1} << 16;
constexpr size_t kMaxQuotedSize = 200;

std::string quotedLine(const fs::path& file, uint32_t line) {
  if (!isFile(file)) return {};
  std::string text;
  try {
    text = readFile(file);
  } catch (const Error&) {
    return {};
  }
  const std::vector<std::string_view> lines = splitLines(text);
  if (line == 0 || line > lines.size()) return {};
  return fmt::format("{:>5} | {}\n", line, lines[line - 1].substr(0, kMaxQuotedSize));
}

}  // namespace

std::string Reports::entry(const std::optional<vgpu::SourcePlace>& place, std::string_view severity,
                           std::string_view message, std::string_view cure) const {
  std::string text;
  if (place && !place->file.empty()) {
    const fs::path file = mapSource_(fs::path(place->file).lexically_normal());
    text = fmt::format("{}:{}: {}: {}\n{}", displayPath(file), place->line, severity, message,
                       quotedLine(file, place->line));
  } else {
    text = fmt::format("warpstep: {}: {}\n", severity, message);
  }
  return cure.empty() ? text : fmt::format("{}  {}\n", text, cure);
}

std::string Reports::note(const vgpu::CallStack& stack, std::string_view message) const {
  const std::optional<vgpu::SourcePlace> place = vgpu::locate(stack);
  return place ? entry(place, "note", message) : "";
}

std::string Reports::fault(vgpu::Fault fault, const vgpu::CallStack& launchedAt) const {
  const vgpu::SourcePlace place = fault.place;
  fault.place.file.clear();
  const std::string words = describe(fault);
  const size_t end = words.find('\n');
  const std::string message = fmt::format("{} [{}]", words.substr(0, end), ruleId(fault.kind));
  return entry(place, "error", message, end != std::string::npos ? words.substr(end + 1) : "") +
         note(launchedAt, "launched here");
}

std::string Reports::unseenFailure(const vgpu::FailedCall& failed) const {
  const std::string times = failed.count > 1 ? fmt::format(" {} times", failed.count) : "";
  const bool isLaunch = failed.name.starts_with("the launch");
  return entry(vgpu::locate(failed.stack), "error",
               fmt::format("{} failed{} with {}: {} [api-error]", failed.name, times, failed.error,
                           failed.explanation),
               isLaunch ? "The kernel did not run, and the program never noticed. Check "
                          "cudaGetLastError() after each launch."
                        : "The program never noticed. Check what each CUDA call returns.");
}

std::string Reports::refusal(const Error& error, const vgpu::CallStack& stack) const {
  return "warpstep: " + describe(error) + "\n" + note(stack, "needed here");
}

std::string Reports::crash(const vgpu::HostCrash& crash,
                           const std::optional<vgpu::DeviceAddress>& onDevice) const {
  const std::optional<vgpu::SourcePlace> place = vgpu::locate(crash.stack);
  const char* verb = crash.isWrite ? "writes" : "reads";
  if (onDevice) {
    return entry(place, "error",
                 fmt::format("the host {} {} [host-access]", verb, onDevice->description),
                 onDevice->cure) +
           note(onDevice->allocatedAt, "allocated here");
  }
  if (crash.signal == SIGFPE) return entry(place, "error", "the host divides an integer by zero");
  if (crash.signal != SIGSEGV)
    return entry(place, "error", "the host gets " + signalText(crash.signal));
  if (crash.isStackOverflow) {
    return entry(place, "error", "the host's stack overflows",
                 "Put big arrays on the heap (std::vector, new or malloc), and look for recursion "
                 "that never ends.");
  }
  return entry(place, "error",
               crash.address < kNullRange
                   ? fmt::format("the host {} through a null or invalid pointer", verb)
                   : fmt::format("the host {} at {:#x}, where it may not", verb, crash.address));
}

std::string signalText(int number) {
  const char* name = ::sigabbrev_np(number);
  if (name == nullptr) return fmt::format("signal {}", number);
  return fmt::format("SIG{} ({})", name, ::sigdescr_np(number));
}

}  // namespace warpstep::run
