#pragma once

#include <optional>

#include "debug/virtual/launch_context.h"

namespace warpstep::debug {

/// Decides where one step of one thread ends. It must see each instruction of that thread.
class Stepper {
 public:
  /// `from` is the frame that the step concerns, in a thread that is `depth` calls deep.
  Stepper(const LaunchContext& context, Motion motion, const ThreadFrame& from, size_t depth);

  /// The spot to show, if the step ends before the thread executes `point`.
  std::optional<SpotId> endsAt(vgpu::CodePoint point, size_t depth);

 private:
  bool followReturns(const FunctionMap& function, uint32_t instruction, size_t depth);
  bool stopsAt(const FunctionMap& function, const StopSite& site, size_t depth) const;

  const LaunchContext& context_;
  Motion motion_;
  /// The frame that the step is in. It moves outwards as functions return.
  const FunctionMap* function_;
  SpotId spot_;
  size_t depth_;
};

}  // namespace warpstep::debug
