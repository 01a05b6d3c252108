#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/source_map.h"

namespace warpstep::project {

struct BuildRequest {
  fs::path target = ".";  ///< A source file, a project's folder or an executable.
  bool release = false;
  int architecture = 0;  ///< 90 builds for sm_90 whatever the project or the card; 0 for neither.
  std::function<void(std::string_view)> onProgress;  ///< One line at a time, without newline.
  std::stop_token cancel;
};

struct BuildResult {
  fs::path executable;
  std::vector<std::string> defaultArguments;  ///< `args` of warpstep.toml.
  SourceMap sourceMap;                        ///< Leads from the cache back to the user's files.
  std::string warnings;                       ///< The compilers', with the user's own paths.
};

struct Diagnostic {
  enum class Severity { Error, Warning, Note };

  fs::path file;  ///< Empty where the tool names none, as a linker may.
  int line = 0;
  int column = 0;
  Severity severity = Severity::Error;
  std::string message;
};

/// `what()` starts with the first real error as file:line:column.
class BuildError : public Error {
 public:
  BuildError(const std::string& cause, std::string cure, std::vector<Diagnostic> diagnostics)
      : Error(cause, std::move(cure)), diagnostics_(std::move(diagnostics)) {}

  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

/// Brings the target's executable up to date in the cache; a ready executable comes back as it is.
/// Throws BuildError where a tool fails, and Error for anything else.
BuildResult build(const BuildRequest& request);

/// The executable of the last build of `file`, or of a folder that holds it, however old.
std::optional<fs::path> lastBuiltExecutable(const fs::path& file);

}  // namespace warpstep::project
