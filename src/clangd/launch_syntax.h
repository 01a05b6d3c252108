#pragma once

// `<<<…>>>` in text that is being typed, and so need not parse.

#include <optional>
#include <string>
#include <string_view>

namespace warpstep::clangd {

/// With spaces in place of comments and of the content of literals. Every byte keeps its place.
std::string codeOnly(std::string_view text);

/// nvcc accepts `kernel << <1, 2>> > ()`, as some editors format it, and clang does not.
/// Every other byte keeps its place.
std::string joinChevrons(std::string_view text);

/// Which of a launch's four parameters `offset` is in, unless in a call within it.
std::optional<int> launchParameterAt(std::string_view text, size_t offset);

}  // namespace warpstep::clangd
