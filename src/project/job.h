#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/file_lock.h"
#include "base/file_stamps.h"
#include "base/process.h"
#include "project/build.h"
#include "project/settings.h"
#include "project/workspace.h"
#include "toolchain/flag_rewriting.h"

namespace warpstep::project {

/// What every kind of build shares, for one request.
class Job {
 public:
  /// `target` is resolved, and is a source, a header or a folder.
  Job(const BuildRequest& request, const fs::path& target);

  const BuildRequest& request;
  FileStamps inputs;  ///< All that the result depends on.
  Workspace workspace{inputs};
  Settings settings;
  BuildResult result;
  /// Compilers only note their commands and leave empty files, in a work folder apart.
  bool onlySurveys = false;

  /// Finds the toolchain on first use, so that a wrong target is reported even without one.
  const toolchain::FlagPolicy& policy();

  void progress(const std::string& line) const;
  /// Something that warpstep did differently from what the project asked. Said once.
  void note(const std::string& text);

  /// Runs a tool in English, with both of its streams in `output`. Any thread may call it.
  Captured run(Command command, std::function<void(std::string_view)> onOutput = {}) const;

 private:
  std::optional<toolchain::FlagPolicy> policy_;
};

/// The folder in the cache where one program or project is built, held against other builds.
class WorkFolder {
 public:
  /// `identity` is what must be the same for earlier results to be of use.
  WorkFolder(Job& job, const fs::path& origin, const Record& identity);
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;
  ~WorkFolder();

  /// Holds no character that a tool could trip over.
  const fs::path& path() const { return path_; }
  fs::path scratch() const { return path_ / "scratch"; }
  fs::path log() const { return path_ / "build.log"; }

 private:
  fs::path path_;
  FileLock lock_;
};

/// Throws Error unless the program `name`, which `file` is written for, is installed.
void requireProgram(const std::string& name, const fs::path& file);

/// How many compilers to run at once.
unsigned buildParallelism();

/// `name` with every character that a shell, make or nvcc could trip over replaced.
std::string plainName(std::string_view name);

}  // namespace warpstep::project
