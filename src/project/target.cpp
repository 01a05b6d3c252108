#include "project/target.h"

#include <fmt/core.h>

#include "base/encoding.h"
#include "base/lists.h"
#include "base/text.h"
#include "project/build_files.h"
#include "project/cmake/cmake_build.h"
#include "project/cmake/cmake_cache.h"
#include "project/cures.h"
#include "project/diagnostics.h"
#include "project/discovery.h"
#include "project/loose/loose_build.h"
#include "project/wrapped/make_build.h"

namespace warpstep::project {
namespace {

bool hasMain(Job& job, const fs::path& file) {
  return isSource(file) && job.workspace.outline(file).hasMain;
}

fs::path chooseMain(const Job& job, const fs::path& target, const std::vector<fs::path>& mains) {
  const std::string& named = job.settings.target;
  std::vector<std::string> choices;
  for (const fs::path& main : mains) {
    const bool isNamed = !named.empty() && (main.stem() == named ||
                                            main == resolvePath(job.settings.folder() / named));
    if (mains.size() == 1 || isNamed) return main;
    choices.push_back(displayPath(main));
  }
  throw ambiguityError(target, choices);
}

/// A project that was written for another machine may fail before it has compiled anything.
BuildError withWayRound(const BuildError& error) {
  // The last line of a cure only names the log.
  const bool hasAdvice = contains(error.cure(), "\n");
  if (hasAdvice || blamesSource(error.diagnostics())) return error;
  return {error.what(),
          "To build without the project's build system, put this in a warpstep.toml beside it: "
          "sources = [\"**/*.cu\"]\n" +
              error.cure(),
          error.diagnostics()};
}

/// Whether the name that a compiler missed stands in the build file of one of `projects`, as a
/// macro does that a project defines for its parts.
bool mayDefineMissingName(std::span<const ProjectFolder> projects, const BuildError& error) {
  std::string_view name = textBetween(error.what(), "identifier \"", "\" is undefined");
  if (name.empty()) name = textBetween(error.what(), "error: ‘", "’ was not declared");
  if (name.empty()) name = textBetween(error.what(), "error: '", "' was not declared");
  return std::ranges::any_of(projects, [&](const ProjectFolder& project) {
    const bool isCmake = project.kind == ProjectFolder::Kind::Cmake;
    return mentions(readFile(isCmake ? project.path / "CMakeLists.txt" : makefileIn(project.path)),
                    name);
  });
}

/// A folder's Makefile may only work as a part of the one above it, so a failure that is not the
/// sources' fault counts only if no other project can do the job.
std::optional<fs::path> buildWithProject(Job& job, const fs::path& wanted) {
  if (!job.settings.buildCommand.empty()) return buildWithCommand(job, wanted);
  std::optional<BuildError> firstFailure;
  const std::vector<ProjectFolder> projects = projectsAround(wanted, job.inputs);
  for (std::span left = projects; !left.empty(); left = left.subspan(1)) {
    const ProjectFolder& project = left.front();
    try {
      const auto build =
          project.kind == ProjectFolder::Kind::Cmake ? buildWithCmake : buildWithMake;
      if (std::optional<fs::path> executable = build(job, project.path, wanted)) return executable;
    } catch (const BuildError& error) {
      const bool lacksFlag =
          contains(error.what(), "No such file") || mayDefineMissingName(left.subspan(1), error);
      if (blamesSource(error.diagnostics()) && !lacksFlag) throw;
      if (!firstFailure) firstFailure = error;
    }
  }
  if (firstFailure) throw withWayRound(*firstFailure);
  return std::nullopt;
}

/// `sources` of warpstep.toml, less the other programs' mains. Nothing if `target` is a program of
/// its own that the list leaves out.
std::optional<fs::path> buildListedSources(Job& job, const fs::path& target) {
  std::vector<fs::path> sources = listedSources(job.settings, job.inputs);
  std::vector<fs::path> mains = sources;
  std::erase_if(mains, [&](const fs::path& file) { return !hasMain(job, file); });
  if (hasMain(job, target) && !mains.empty() && !holds(mains, target)) return std::nullopt;
  if (hasMain(job, target)) {
    mains = {target};
  } else if (mains.empty()) {
    mains = mainsIn(job, job.settings.folder());
  }
  if (!mains.empty()) {
    const fs::path main = chooseMain(job, target, mains);
    std::erase_if(sources, [&](const fs::path& file) {
      return file == main || job.workspace.outline(file).standsAlone();
    });
    sources.insert(sources.begin(), main);
  }
  if (sources.empty()) return std::nullopt;
  return buildLoose(job, sources);
}

/// The program of `main`, which uses a `file` that no project was found to build.
fs::path buildProgramUsing(Job& job, const fs::path& main, const fs::path& file) {
  const auto isItself = [&](const fs::path& source) { return source == file; };
  const bool hasOwnUnit = isSource(file) && job.settings.sources.empty() &&
                          std::ranges::all_of(sourcesIncluding(job, file), isItself);
  if (!hasOwnUnit) return buildTarget(job, main);
  const std::optional<fs::path> executable = buildWithProject(job, main);
  if (!executable) return buildLoose(job, {main});
  job.note(fmt::format(
      "the project seems to leave {} out of {}. If an option brings it in, set that with "
      "`cmake.args` or `make.args` in warpstep.toml",
      displayPath(file), executable->filename().string()));
  return *executable;
}

Error noProgramError(const fs::path& target) {
  if (!isFolder(target)) {
    return usageError("no program includes " + displayPath(target),
                      "Name the file that has `main`.");
  }
  return usageError("there is no program in " + target.string() +
                        ": no source with a `main`, and no project that builds an executable",
                    "Name a .cu file, a project's folder or an executable. For a library, name the "
                    "command that loads it: --exec -- python3 train.py");
}

}  // namespace

fs::path buildTarget(Job& job, const fs::path& target) {
  const Settings& settings = job.settings;
  if (isFolder(target)) {
    const fs::path project = projectOfBuildFolder(target);
    if (isFolder(project) && !isFile(project / "CMakeCache.txt") && project != target)
      return buildTarget(job, project);
    if (target == settings.folder() && isSource(settings.target)) {
      const fs::path main = resolvePath(settings.folder() / settings.target);
      if (isFile(main)) return buildTarget(job, main);
      throw usageError(fmt::format("{}: `target` names {}, and there is no such file",
                                   displayPath(settings.file), settings.target));
    }
  }
  if (!settings.sources.empty() && settings.buildCommand.empty()) {
    if (std::optional<fs::path> executable = buildListedSources(job, target)) return *executable;
  }
  if (std::optional<fs::path> executable = buildWithProject(job, target)) return *executable;
  if (hasMain(job, target)) return buildLoose(job, {target});

  const std::vector<fs::path> mains =
      isFolder(target) ? mainsIn(job, target) : mainsUsing(job, target);
  if (!mains.empty()) return buildProgramUsing(job, chooseMain(job, target, mains), target);
  // A macro may make its `main`; if not, the linker says so.
  if (isSource(target) && isFile(target)) return buildLoose(job, {target});
  if (isFolder(target)) {
    for (const fs::path& file : job.workspace.filesBelow(target)) refuseUtf16(readFile(file), file);
    throw noProgramError(target);
  }
  for (const fs::path& source : sourcesIncluding(job, target)) {
    if (std::optional<fs::path> executable = buildWithProject(job, source)) return *executable;
  }
  throw noProgramError(target);
}

Error ambiguityError(const fs::path& target, const std::vector<std::string>& choices) {
  const std::string shown = displayPath(target);
  return usageError(
      fmt::format("{} {} {} programs:\n  {}", shown == "." ? "this folder" : shown,
                  isFolder(target) ? "holds" : "belongs to", choices.size(), join(choices, "\n  ")),
      "Name the file that has the `main` you want, or set `target` in warpstep.toml.");
}

}  // namespace warpstep::project
