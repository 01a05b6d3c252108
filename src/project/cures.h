#pragma once

#include <string>
#include <string_view>

namespace warpstep::project {

/// Advice for a failed build whose output shows a known problem; else empty.
std::string cureFor(std::string_view output);

}  // namespace warpstep::project
