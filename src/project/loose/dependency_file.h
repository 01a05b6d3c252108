#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpstep::project {

/// The prerequisites of the first rule in what a compiler's -MD wrote.
std::vector<std::string> parseDependencies(std::string_view text);

}  // namespace warpstep::project
