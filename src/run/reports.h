#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "vgpu/runtime/server.h"

namespace warpstep::run {

/// Leads from a path in debug information to the user's file.
using SourceMapper = std::function<fs::path(const fs::path&)>;

/// Words what the virtual GPU has seen as a compiler words its errors: the place, the source line,
/// the cure, and then related places. Each result is whole lines.
class Reports {
 public:
  explicit Reports(SourceMapper mapSource) : mapSource_(std::move(mapSource)) {}

  std::string fault(vgpu::Fault fault, const vgpu::CallStack& launchedAt) const;
  std::string unseenFailure(const vgpu::FailedCall& failed) const;
  std::string refusal(const Error& error, const vgpu::CallStack& stack) const;
  std::string crash(const vgpu::HostCrash& crash,
                    const std::optional<vgpu::DeviceAddress>& onDevice) const;

 private:
  std::string entry(const std::optional<vgpu::SourcePlace>& place, std::string_view severity,
                    std::string_view message, std::string_view cure = {}) const;
  /// Empty if the place is not known.
  std::string note(const vgpu::CallStack& stack, std::string_view message) const;

  SourceMapper mapSource_;
};

/// "SIGSEGV (Segmentation fault)"
std::string signalText(int number);

}  // namespace warpstep::run
