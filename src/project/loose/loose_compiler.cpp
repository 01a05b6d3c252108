#include "project/loose/loose_compiler.h"

#include <atomic>
#include <thread>

#include "base/hash.h"
#include "base/lists.h"
#include "base/text.h"
#include "project/loose/dependency_file.h"
#include "toolchain/probing.h"

namespace warpstep::project {

using toolchain::CommandLine;
using toolchain::Option;

struct LooseCompiler::Task {
  Step step;
  Command command;
  Record recipe;  ///< The command, and all else but files that the product depends on.
  FileStamps inputs;
  std::vector<std::string> notes;
  std::exception_ptr error;

  fs::path partial() const { return step.product.string() + ".partial"; }
  fs::path dependencies() const { return step.product.string() + ".d"; }
  fs::path receipt() const { return step.product.string() + ".receipt"; }
};

LooseCompiler::LooseCompiler(Job& job, const fs::path& main)
    : job_(job), main_(main), folder_(job, main, {"loose"}) {}

const LooseFlags& LooseCompiler::flagsOf(const fs::path& source) {
  if (!flags_.contains(source)) flags_[source] = inferLooseFlags(job_, source, main_.parent_path());
  return flags_[source];
}

fs::path LooseCompiler::objectOf(const fs::path& source, bool separable) const {
  const bool differs = separable && source.extension() == ".cu";
  return folder_.path() / "objects" /
         (plainName(source.stem().native()) + "-" + hashText(source.native()) +
          (differs ? ".rdc.o" : ".o"));
}

/// A path that nvcc would garble reaches the compiler through an #include instead, which keeps the
/// user's own path in messages, __FILE__ and debug information.
fs::path LooseCompiler::inputFor(const fs::path& source) const {
  const std::string& path = source.native();
  const bool knownEnding =
      isOneOf(source.extension().native(), {".cu", ".cpp", ".cc", ".cxx", ".c"});
  if (knownEnding && path.find_first_of("\"$`\\\n") == std::string::npos) return source;
  const bool hasQuote = contains(path, "\"");
  if (contains(path, "\n") || (hasQuote && contains(path, ">"))) {
    throw Error("no C++ compiler can read the path " + shellQuote(path),
                "Rename the file or its folder.");
  }
  fs::path stub =
      objectOf(source, false).replace_extension(knownEnding ? source.extension() : ".cpp");
  if (!isFile(stub))
    writeFile(stub, hasQuote ? "#include <" + path + ">\n" : "#include \"" + path + "\"\n");
  return stub;
}

LooseCompiler::Task LooseCompiler::prepare(CommandLine line, const fs::path& product,
                                           const std::vector<fs::path>& files) {
  const toolchain::FlagPolicy& policy = job_.policy();
  Task task{.step = {.product = product}};
  line.options.push_back(Option::with("-o", task.partial()));
  Environment environment = adoptEnvironmentFlags(line);
  environment["TMPDIR"] = folder_.scratch();
  task.notes = applyPolicy(line, policy);
  protectIncludeFolders(line, folder_.path());
  // Relative paths in `nvcc_flags` start at warpstep.toml.
  task.command = {
      .arguments = {policy.toolkit.nvcc},
      .folder = job_.settings.nvccFlags.empty() ? folder_.path() : job_.settings.folder(),
      .environment = environment};
  if (line.has({"-keep", "--keep", "-save-temps", "--save-temps"})) {
    line.options.push_back(Option::with("-keep-dir", folder_.path()));
  }
  append(task.command.arguments, line.toArguments());
  task.recipe = task.command.arguments;
  append(task.recipe, {stampOf(policy.toolkit.nvcc), stampOf(policy.hostCompiler)});
  append(task.recipe, toolchain::compilerEnvironment());

  const std::vector<Record> receipt = readRecords(task.receipt());
  if (receipt.size() == 3 && receipt[0] == task.recipe && FileStamps(receipt[1]).unchanged()) {
    task.inputs = FileStamps(receipt[1]);
    task.step.output = join(receipt[2], "");
    return task;
  }
  task.step.ran = true;
  for (const fs::path& file : files) task.inputs.watch(file);
  return task;
}

void LooseCompiler::perform(Task& task) const {
  const auto start = std::chrono::system_clock::now();
  fs::create_directories(task.step.product.parent_path());
  fs::remove(task.receipt());
  const Captured ran = job_.run(task.command);
  task.step.succeeded = ran.termination.succeeded();
  task.step.output = ran.output;
  if (!task.step.succeeded) return;
  if (isFile(task.dependencies())) {
    for (const std::string& name : parseDependencies(readFile(task.dependencies()))) {
      const fs::path file = (task.command.folder / name).lexically_normal();
      const auto isBelow = [&](const fs::path& folder) {
        return isInside(resolvePath(file), folder);
      };
      // The toolkit's headers change only with nvcc.
      if (std::ranges::none_of(job_.policy().toolkit.includeFolders, isBelow)) {
        task.inputs.watchReadSince(file, start);
      }
    }
  }
  fs::rename(task.partial(), task.step.product);
  task.inputs.watch(task.step.product);
  writeRecords(task.receipt(), {task.recipe, task.inputs.toRecord(), {task.step.output}});
}

Step LooseCompiler::finish(Task& task) {
  if (task.error) std::rethrow_exception(task.error);
  job_.inputs.merge(task.inputs);
  if (task.step.ran) {
    for (const std::string& note : task.notes) job_.note(note);
  }
  return task.step;
}

std::vector<Step> LooseCompiler::compile(const std::vector<fs::path>& sources, bool separable) {
  std::vector<Task> tasks;
  std::vector<Task*> due;
  tasks.reserve(sources.size());
  for (const fs::path& source : sources) {
    const fs::path object = objectOf(source, separable);
    CommandLine line = flagsOf(source).compile;
    append(line.options, {Option::flag(separable && source.extension() == ".cu" ? "-dc" : "-c"),
                          Option::with("", inputFor(source)), Option::flag("-MMD"),
                          Option::with("-MF", object.string() + ".d")});
    tasks.push_back(prepare(line, object, flagsOf(source).files));
    if (!tasks.back().step.ran) continue;
    due.push_back(&tasks.back());
    job_.progress("Compiling " + displayPath(source));
  }

  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < due.size(); index = next++) {
      try {
        perform(*due[index]);
      } catch (...) {
        due[index]->error = std::current_exception();
      }
    }
  };
  std::vector<std::jthread> workers;
  while (workers.size() < std::min<size_t>(due.size(), buildParallelism()))
    workers.emplace_back(work);
  workers.clear();

  std::vector<Step> steps;
  steps.reserve(tasks.size());
  for (Task& task : tasks) steps.push_back(finish(task));
  return steps;
}

Step LooseCompiler::link(const std::vector<fs::path>& sources, bool separable) {
  std::vector<fs::path> files;
  std::vector<std::string> flags;
  for (const fs::path& source : sources) {
    files.push_back(objectOf(source, separable));
    for (const std::string& flag : flagsOf(source).link) appendIfNew(flags, flag);
  }
  // Without --as-needed an unused `#include <cuda.h>` would tie the program to the driver.
  std::vector<std::string> words = {"-Xlinker=--as-needed"};
  const bool usersFlagsMayLinkDeviceCode =
      !job_.settings.nvccFlags.empty() || !job_.settings.libraries.empty() ||
      !toolchain::environmentValue("NVCC_PREPEND_FLAGS").empty() ||
      !toolchain::environmentValue("NVCC_APPEND_FLAGS").empty();
  if (!separable && !usersFlagsMayLinkDeviceCode) words.emplace_back("--no-device-link");
  append(words, files);
  append(words, flags);
  // pip's nvcc does not know where its own libraries are.
  if (const fs::path own = job_.policy().toolkit.libraryFolder(); !own.empty())
    words.push_back("-L" + own.string());
  for (const std::string& library : job_.settings.libraries) {
    if (library.starts_with('/')) files.emplace_back(library);
  }
  const fs::path executable = folder_.path() / "bin" / plainName(main_.stem().native());
  Task task = prepare(CommandLine::parse(toolchain::Dialect::Nvcc, words, {}), executable, files);
  if (task.step.ran) {
    job_.progress("Linking " + executable.filename().string());
    perform(task);
  }
  // The linker names the file that was compiled, not the one that it includes.
  for (const fs::path& source : sources) {
    task.step.output = replaceAll(task.step.output, inputFor(source).native(), source.native());
  }
  return finish(task);
}

}  // namespace warpstep::project
