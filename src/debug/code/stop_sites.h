#pragma once

#include <cstdint>
#include <vector>

#include "debug/code/line_table.h"

namespace warpstep::debug {

/// An instruction before which a thread may be said to stand at the start of a line. Which these
/// are follows from the code alone, so threads need no history and may be tested on any core.
struct StopSite {
  enum class Kind {
    Arrival,    ///< Steps and breakpoints stop here.
    Increment,  ///< The third part of a `for` header. Only steps stop here.
    LoopHead,   ///< The test of a loop that began on this line. Steps from other lines stop here.
  };

  uint32_t instruction = 0;
  SpotId spot = 0;
  Kind kind = Kind::Arrival;
};

/// By instruction; at one instruction, callers before what is inlined into them.
std::vector<StopSite> findStopSites(const ptx::Body& body, const ControlFlow& flow,
                                    const LineTable& lines);

}  // namespace warpstep::debug
