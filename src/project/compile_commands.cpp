#include "project/compile_commands.h"

#include "base/lists.h"
#include "project/cmake/cmake_build.h"
#include "project/compilation_database.h"
#include "project/discovery.h"
#include "project/loose/loose_flags.h"
#include "project/wrapped/make_build.h"
#include "toolchain/architectures.h"

namespace warpstep::project {
namespace {

using Commands = std::vector<CompileCommand>;
using toolchain::Option;

bool covers(const Commands& commands, const fs::path& file) {
  if (!isSource(file)) return !commands.empty();
  return std::ranges::any_of(commands,
                             [&](const CompileCommand& each) { return each.file == file; });
}

Commands fromUsersDatabase(Job& job, const fs::path& file) {
  for (const fs::path& folder : foldersUpward(file.parent_path())) {
    for (const char* below :
         {"", "build", "out", "build/Debug", "build/debug", "cmake-build-debug"}) {
      const fs::path database = folder / below / "compile_commands.json";
      if (!job.inputs.watch(database)) continue;
      Commands commands = readCompilationDatabase(database);
      if (!commands.empty() && holds(commands[0].arguments, kOwnCommandMark)) continue;
      // FindCUDA's files are never in it, and then neither are the flags that its headers need.
      const auto isCuda = [](const CompileCommand& each) { return each.file.extension() == ".cu"; };
      if (covers(commands, file) && (isSource(file) || std::ranges::any_of(commands, isCuda)))
        return commands;
    }
  }
  return {};
}

Commands fromBuildSystem(Job& job, const fs::path& file) {
  if (!job.settings.buildCommand.empty()) return surveyWithCommand(job);
  if (!job.settings.sources.empty()) return {};
  std::exception_ptr firstFailure;
  Commands nearest;
  for (const ProjectFolder& project : projectsAround(file, job.inputs)) {
    try {
      Commands commands = project.kind == ProjectFolder::Kind::Cmake
                              ? surveyWithCmake(job, project.path)
                              : surveyWithMake(job, project.path, file);
      if (covers(commands, file)) return commands;
      if (nearest.empty()) nearest = std::move(commands);
    } catch (const BuildError&) {
      if (!firstFailure) firstFailure = std::current_exception();
    }
  }
  if (firstFailure) std::rethrow_exception(firstFailure);
  return nearest;
}

void addUsersSettings(CompileCommand& command, const Settings& settings) {
  for (const std::string& folder : settings.include)
    append(command.arguments, {std::string("-I"), folder});
  for (const std::string& define : settings.defines)
    append(command.arguments, {std::string("-D"), define});
  if (fs::path(command.arguments[0]).filename() == "nvcc")
    append(command.arguments, settings.nvccFlags);
}

CompileCommand inferCommand(Job& job, const fs::path& file) {
  const toolchain::FlagPolicy& policy = job.policy();
  toolchain::CommandLine line = inferLooseFlags(job, file, file.parent_path()).compile;
  const auto choice =
      toolchain::chooseArchitectures({}, policy.toolkit.architectures, policy.cards);
  if (!isSource(file)) line.options.push_back(Option::with("-x", "cu"));
  append(line.options, {Option::with("-arch", "sm_" + choice.ptx.text()), Option::flag("-c"),
                        Option::with("", file)});
  CompileCommand command{file,
                         job.settings.file.empty() ? file.parent_path() : job.settings.folder(),
                         {policy.toolkit.nvcc}};
  append(command.arguments, line.toArguments());
  return command;
}

/// Saving a source changes no command of a build system; adding one shows in its folder.
FileStamps withoutSources(const FileStamps& inputs) {
  const Record all = inputs.toRecord();
  Record kept;
  for (size_t at = 0; at + 1 < all.size(); at += 2) {
    if (!isSource(all[at]) && !isHeader(all[at])) append(kept, {all[at], all[at + 1]});
  }
  return FileStamps(kept);
}

}  // namespace

SourceCommands findCompileCommands(const fs::path& sourceOrHeader, const std::stop_token& cancel,
                                   BuildSystem buildSystem) {
  const fs::path file = resolvePath(sourceOrHeader);
  const BuildRequest request{.target = file, .cancel = cancel};
  Job job(request, file);
  job.onlySurveys = true;
  SourceCommands result{.toolkit = job.policy().toolkit};
  for (const auto& find : {fromUsersDatabase, fromBuildSystem}) {
    if (find == fromBuildSystem && buildSystem == BuildSystem::PassOver) continue;
    try {
      if (result.commands.empty()) result.commands = find(job, file);
    } catch (const Error& error) {
      if (error.status() == ExitStatus::Interrupted) throw;
      result.problem = describe(error);
    }
  }
  const bool isCovered = covers(result.commands, file);
  if (!isCovered) result.commands.push_back(inferCommand(job, file));
  for (CompileCommand& command : result.commands) addUsersSettings(command, job.settings);
  result.inputs = isCovered ? withoutSources(job.inputs) : job.inputs;
  return result;
}

}  // namespace warpstep::project
