#pragma once

#include <memory>
#include <string>
#include <vector>

#include "debug/model.h"
#include "ptx/module.h"

namespace warpstep::test {

/// The PTX of a file in `programs/`.
struct CompiledProgram {
  explicit CompiledProgram(const std::string& name, std::vector<std::string> flags = {"-G"});

  /// The line that ends in the comment `// <marker>`, in the source or a header beside it.
  debug::SourceLine at(const std::string& marker, const std::string& header = {}) const;
  /// That marker, else "file:line".
  std::string markerOf(const debug::SourceLine& line) const;

  fs::path source;  ///< As the PTX names it.
  std::shared_ptr<const ptx::Module> module;
};

}  // namespace warpstep::test
