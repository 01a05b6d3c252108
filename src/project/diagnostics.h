#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "project/build.h"

namespace warpstep::project {

/// The messages of nvcc and its tools, gcc, clang, the linkers, make and CMake in a build's output,
/// each once. Relative paths are taken from `folder`. Lines over 64 KiB are passed over.
std::vector<Diagnostic> parseDiagnostics(std::string_view output, const fs::path& folder);

/// "file:line:column: error: message", and with `withSource` the line and a caret under it.
std::string formatDiagnostic(const Diagnostic& diagnostic, bool withSource);

/// The warnings in a successful build's output, one a line.
std::string formatWarnings(std::string_view output, const fs::path& folder);

/// Whether an error lies in a source or header, rather than in the way that they are built.
bool blamesSource(const std::vector<Diagnostic>& diagnostics);

/// Explains a failed step, and keeps all of `output` in the file `log`.
BuildError buildFailure(std::string_view output, const fs::path& folder, const fs::path& log);

}  // namespace warpstep::project
