#include "project/build.h"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "base/hash.h"
#include "base/lists.h"
#include "base/text.h"
#include "project/cache.h"
#include "project/garbled_paths.h"
#include "project/job.h"
#include "project/target.h"
#include "project/verification.h"
#include "toolchain/gpus.h"
#include "toolchain/probing.h"

namespace warpstep::project {
namespace {

/// Raise it when warpstep comes to build differently, so that older results are looked at again.
constexpr const char* kBuildGeneration = "4";

/// What a build depends on besides files.
Record circumstances(const BuildRequest& request, const fs::path& target) {
  Record record = {kBuildGeneration, target, request.release ? "release" : "debug",
                   std::to_string(request.architecture)};
  for (const char* variable : {"PATH", "CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"}) {
    record.push_back(toolchain::environmentValue(variable));
  }
  append(record, toolchain::compilerEnvironment());
  record.push_back(std::to_string(toolchain::surveyGpus().driverVersion));
  for (const toolchain::Gpu& gpu : toolchain::surveyGpus().gpus) {
    record.push_back(std::to_string(gpu.architecture));
  }
  return record;
}

/// The last result for a target with the state of all that it was made from, so that an unchanged
/// target costs a few `stat` calls and no process.
class Manifest {
 public:
  explicit Manifest(Record circumstances)
      : circumstances_(std::move(circumstances)),
        file_(cacheFolder() / "targets" / hashText(encodeRecords({circumstances_}))) {}

  std::optional<BuildResult> recall() const {
    const std::vector<Record> records = readRecords(file_);
    if (records.size() != 4 || records[0] != circumstances_ || records[2].empty())
      return std::nullopt;
    if (!FileStamps(records[1]).unchanged()) return std::nullopt;
    const Record& paths = records[2];
    BuildResult result{.executable = paths[0], .defaultArguments = records[3]};
    for (size_t at = 1; at + 1 < paths.size(); at += 2)
      result.sourceMap.push_back({paths[at], paths[at + 1]});
    return result;
  }

  std::optional<fs::path> lastExecutable() const {
    const std::vector<Record> records = readRecords(file_);
    if (records.size() != 4 || records[2].empty() || !isFile(records[2][0])) return std::nullopt;
    return records[2][0];
  }

  void keep(const BuildResult& result, const FileStamps& inputs) const {
    Record paths = {result.executable};
    for (const PathMapping& mapping : result.sourceMap)
      append(paths, {mapping.from.string(), mapping.to.string()});
    writeRecords(file_, {circumstances_, inputs.toRecord(), paths, result.defaultArguments});
  }

 private:
  Record circumstances_;
  fs::path file_;
};

Error missingTargetError(const fs::path& target) {
  std::vector<std::string> names;
  for (const fs::path& entry : listFolder(resolvePath(target).parent_path()))
    names.push_back(entry.filename());
  const std::string name = target.filename();
  const auto closest = holds(names, name + ".cu") ? name + ".cu" : closestWord(name, names);
  return usageError("there is no file or folder " + target.string(),
                    closest && *closest != name
                        ? "Did you mean " + (target.parent_path() / *closest).string() + "?"
                        : "Name a .cu file, a project's folder or an executable.");
}

bool isProjectFile(const fs::path& file) {
  return isOneOf(file.filename().native(),
                 {"CMakeLists.txt", "Makefile", "makefile", "GNUmakefile", kSettingsName});
}

BuildResult readyExecutable(const fs::path& file) {
  std::string magic(4, '\0');
  if (isFile(file)) std::ifstream(file).read(magic.data(), 4);
  if (const bool isPython = file.extension() == ".py"; isPython || magic.starts_with("#!")) {
    throw usageError(displayPath(file) + " is a script",
                     fmt::format("Name it as a command, in place of the target: --exec -- {}{}",
                                 isPython ? "python3 " : "",
                                 shellQuote(isPython ? displayPath(file) : file.string())));
  }
  if (magic != "\177ELF") {
    throw usageError(displayPath(file) + " is neither a source file nor a Linux executable",
                     "Name a .cu file, a project's folder or an executable.");
  }
  if (::access(file.c_str(), X_OK) != 0) {
    throw usageError(displayPath(file) + " is not marked as executable",
                     "If it is a program, run `chmod +x " + shellQuote(displayPath(file)) + "`.");
  }
  FileStamps unused;
  return {.executable = file,
          .defaultArguments = loadSettings(file.parent_path(), unused).args,
          .sourceMap = mappingsOfGarbledPaths({file})};
}

}  // namespace

BuildResult build(const BuildRequest& request) {
  fs::path target = resolvePath(request.target.empty() ? "." : request.target);
  if (!target.has_filename()) target = target.parent_path();
  if (stampOf(target).empty()) throw missingTargetError(request.target);
  if (isProjectFile(target)) target = target.parent_path();
  if (!isFolder(target) && !(isFile(target) && (isSource(target) || isHeader(target)))) {
    return readyExecutable(target);
  }

  const Manifest manifest(circumstances(request, target));
  if (std::optional<BuildResult> unchanged = manifest.recall()) {
    renewUse(unchanged->executable);
    return *unchanged;
  }
  const uintmax_t limit = cacheLimit();
  try {
    Job job(request, target);
    job.result.executable = buildTarget(job, target);
    verifyExecutable(job, job.result.executable);
    append(job.result.sourceMap, mappingsOfGarbledPaths(job.inputs.files()));
    manifest.keep(job.result, job.inputs);
    trimCache(limit);
    return job.result;
  } catch (const fs::filesystem_error& error) {
    throw Error(fmt::format("cannot use {}: {}", error.path1().string(), error.code().message()),
                "warpstep builds in " + cacheFolder().string() +
                    "; WARPSTEP_CACHE_DIR names another folder.");
  }
}

std::optional<fs::path> lastBuiltExecutable(const fs::path& file) {
  std::vector<fs::path> targets = {resolvePath(file)};
  append(targets, foldersUpward(targets[0].parent_path()));
  for (const fs::path& target : targets) {
    const auto debug = Manifest(circumstances({}, target)).lastExecutable();
    const auto release = Manifest(circumstances({.release = true}, target)).lastExecutable();
    if (debug && release) {
      return fs::last_write_time(*debug) > fs::last_write_time(*release) ? debug : release;
    }
    if (debug || release) return debug ? debug : release;
  }
  return std::nullopt;
}

}  // namespace warpstep::project
