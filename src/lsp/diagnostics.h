#pragma once

#include <string>

#include "lsp/open_file.h"

namespace warpstep::lsp {

/// clangd's diagnostics of both sides, and the lints.
Json diagnosticsOf(const OpenFile& file);

/// Stands in place of the errors that a missing or unfit tool would cause in correct code.
Json setupDiagnostic(const std::string& problem);

/// The quick fixes of the findings on the lines of `range`.
std::vector<Json> quickFixes(const OpenFile& file, const Json& range);

/// The branches that neither the host nor the device compiles.
Json inactiveRegionsOf(const OpenFile& file);

}  // namespace warpstep::lsp
