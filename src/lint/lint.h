#pragma once

#include <span>
#include <vector>

#include "base/json.h"
#include "clangd/document.h"
#include "findings/finding.h"

namespace warpstep::lint {

/// clangd's syntax tree takes a thousand times the room of a table of numbers.
inline constexpr size_t kLargestFile = size_t{256} << 10;

std::span<const findings::Rule> rules();

/// The findings in one file, in the order of its lines. `syntaxTree` and `diagnostics` are clangd's
/// for `document`. A function with a compile error is passed over, as its tree has holes.
std::vector<findings::Finding> findMistakes(const fs::path& file, const clangd::Document& document,
                                            const Json& syntaxTree, const Json& diagnostics);

}  // namespace warpstep::lint
