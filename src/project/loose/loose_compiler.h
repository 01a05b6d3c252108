#pragma once

#include <string>
#include <vector>

#include "project/job.h"
#include "project/loose/loose_flags.h"

namespace warpstep::project {

/// The outcome of compiling one source, or of linking.
struct Step {
  bool succeeded = true;
  bool ran = false;  ///< False where an earlier result was still good.
  std::string output;
  fs::path product;
};

/// Runs nvcc for a program of loose sources, only where a command or a file that it read has
/// changed. A product appears whole or not at all.
class LooseCompiler {
 public:
  LooseCompiler(Job& job, const fs::path& main);

  const WorkFolder& folder() const { return folder_; }
  const LooseFlags& flagsOf(const fs::path& source);

  /// One step for each source, in parallel. `separable` lets device code call across files.
  std::vector<Step> compile(const std::vector<fs::path>& sources, bool separable);
  /// The sources have been compiled.
  Step link(const std::vector<fs::path>& sources, bool separable);

 private:
  struct Task;

  fs::path objectOf(const fs::path& source, bool separable) const;
  fs::path inputFor(const fs::path& source) const;
  Task prepare(toolchain::CommandLine line, const fs::path& product,
               const std::vector<fs::path>& files);
  void perform(Task& task) const;
  Step finish(Task& task);

  Job& job_;
  fs::path main_;
  WorkFolder folder_;
  std::map<fs::path, LooseFlags> flags_;
};

}  // namespace warpstep::project
