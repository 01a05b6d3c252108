#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "wrapper/orders.h"

namespace warpstep::project {

struct AbsentTool {
  std::string_view name;  ///< A view into the build file's text.
  fs::path substitute;
};

/// The toolkits and compilers that a build file sets a variable to, or starts a recipe with, and
/// that are not installed.
std::vector<AbsentTool> absentToolsIn(std::string_view text, const wrapper::Orders& orders);

/// The text with this machine's tools in their place.
std::string withoutAbsentTools(std::string_view text, const wrapper::Orders& orders);

}  // namespace warpstep::project
