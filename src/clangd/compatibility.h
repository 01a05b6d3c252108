#pragma once

// What clang needs to accept the programs that nvcc accepts.

#include <string>
#include <string_view>
#include <vector>

#include "clangd/document.h"
#include "toolchain/toolkit.h"

namespace warpstep::clangd {

inline constexpr std::string_view kPreludeName = "warpstep_prelude.h";

/// In the cache. It holds the prelude, which declares what nvcc has and clang lacks, and stand-ins
/// for headers that clang wants and a toolkit may lack.
fs::path compatibilityFolder();

/// For `--cuda-path`, which must have `include` beside `bin`, as conda's toolkit has not.
fs::path toolkitFolderForClang(const toolchain::Toolkit& toolkit);

/// The host compiler's standard library, and no errors for what nvcc lets pass.
std::vector<std::string> leniencyOptions(const toolchain::Toolkit& toolkit);

/// clangd's diagnostics without those that are untrue under nvcc.
Json withoutFalseAlarms(const Json& diagnostics, const Document& document);

}  // namespace warpstep::clangd
