#include "project/wrapped/make_build.h"

#include "base/hash.h"
#include "base/lists.h"
#include "base/text.h"
#include "project/build_files.h"
#include "project/compilation_database.h"
#include "project/wrapped/wrapped_build.h"

namespace warpstep::project {
namespace {

using Words = std::vector<std::string>;

/// The program, if every step to it succeeded, whatever became of the project's others.
std::optional<fs::path> finishIfBuilt(Job& job, WrappedBuild& build, const fs::path& wanted,
                                      const Captured& step) {
  const std::vector<Product> products = build.products();
  const bool failed = !step.termination.succeeded();
  // A folder stands for all of its programs, and the one that failed may be the only one meant.
  if (failed && isFolder(wanted) && build.failedInSource(step)) throw build.failure(step);
  const Product* product = chooseProduct(job, products, build.project(), wanted);
  if (failed && (product == nullptr || !product->isCurrent)) throw build.failure(step);
  if (product == nullptr) return std::nullopt;
  return build.finish(product->executable, step);
}

/// Returns false if the products to remove are not all where the compilers had put them.
bool removeOutdated(WrappedBuild& build) {
  const Mirror::Changes& changes = build.changes();
  const bool allWereThere = build.removeStaleProducts();
  if (!changes.buildFiles && !changes.listOfSources) return allWereThere;
  fs::remove_all(build.folder() / "goals");
  return build.removeProducts(changes.buildFiles) && allWereThere;
}

/// A survey fails as soon as something wants to run one of its empty products.
std::vector<CompileCommand> surveyedCommands(const WrappedBuild& build, const Captured& step) {
  if (build.journal().empty() && !step.termination.succeeded()) throw build.failure(step);
  return commandsIn(build.journal(), build.orders());
}

class MakeBuild {
 public:
  MakeBuild(Job& job, const fs::path& project, const fs::path& wanted)
      : job_(job),
        wanted_(wanted),
        build_(job, project, recipeOf("make", job.settings.makeArgs)),
        makefile_(readFile(makefileIn(project))) {}

  std::optional<fs::path> run() {
    const bool knowsProducts = removeOutdated(build_);
    const std::optional<Words> goal = rememberedGoal();
    if (!goal) return std::nullopt;

    Words options = {"--keep-going"};
    if (!knowsProducts) options.emplace_back("--always-make");
    Captured step = build_.build(make(options, *goal, buildParallelism()));
    // Many Makefiles only work in the order in which they are written.
    if (!step.termination.succeeded() &&
        (!build_.failedInSource(step) || contains(step.output, "No such file"))) {
      step = build_.build(make({"--keep-going"}, *goal, 1));
    }
    return finishIfBuilt(job_, build_, wanted_, step);
  }

  std::vector<CompileCommand> survey() {
    removeOutdated(build_);
    const Words goal = rememberedGoal().value_or(Words{});
    if (!goal.empty()) build_.build(make({"--keep-going"}, goal, 1));
    return surveyedCommands(build_, build_.build(make({"--keep-going"}, {}, 1)));
  }

 private:
  Words make(const Words& options, const Words& goal, unsigned jobs) const {
    const bool hasCleaningStep =
        std::ranges::any_of(splitLines(makefile_), [](std::string_view line) {
          return !line.starts_with('.') && !line.starts_with('\t') && contains(line, ":") &&
                 mentions(line.substr(line.find(':')), "clean");
        });
    Words words = {"make", "--output-sync=none",
                   "--jobs=" + std::to_string(hasCleaningStep ? 1 : jobs)};
    append(words, options);
    append(words, job_.settings.makeArgs);
    append(words, goal);
    return words;
  }

  /// The goals to try, the narrowest first. An empty one is make's default.
  std::vector<Words> candidateGoals() {
    std::vector<Words> goals;
    const std::string& named = job_.settings.target;
    if (!named.empty() && !isSource(named)) goals.push_back({named});
    const bool isProgram = isSource(wanted_) && job_.workspace.outline(wanted_).hasMain;
    const std::string stem = wanted_.stem();
    if (isProgram && !stem.starts_with('-')) goals.insert(goals.begin(), {stem});
    goals.emplace_back();
    if (!isSource(wanted_)) return goals;
    for (const std::string_view line : splitLines(makefile_)) {
      const std::string_view target = trim(line.substr(0, line.find(':')));
      const bool isPlainRule =
          contains(line, ":") && !line.starts_with('\t') && !target.ends_with(".o") &&
          target.find_first_of(" $%#=") == std::string_view::npos && !target.starts_with('.');
      if (isPlainRule && (target == "all" || mentions(line, stem)))
        appendIfNew(goals, Words{std::string(target)});
    }
    return goals;
  }

  /// Asks make what it would do, so that a project is not built for a file that it never uses.
  std::optional<Words> findGoal() {
    std::optional<Captured> broken;
    for (const Words& goal : candidateGoals()) {
      if (goal.empty() && !isSource(wanted_)) return goal;
      Words options = {"--dry-run", "--always-make", "--keep-going"};
      // make would turn main.cpp into a program `main` by a rule of its own.
      if (!goal.empty() && !mentions(makefile_, goal[0] + ":"))
        options.emplace_back("--no-builtin-rules");
      const Captured plan = build_.configure(make(options, goal, 1));
      const bool works = plan.termination.succeeded();
      const bool reaches = !isSource(wanted_) || mentions(plan.output, wanted_.filename().native());
      if (reaches && (works || goal.empty())) return goal;
      if (!works && goal.empty()) broken = plan;
    }
    if (broken &&
        (mentions(makefile_, wanted_.stem().native()) || contains(makefile_, "wildcard"))) {
      throw build_.failure(*broken);
    }
    return std::nullopt;
  }

  std::optional<Words> rememberedGoal() {
    const fs::path file =
        build_.folder() / "goals" / hashText(wanted_.native() + '\0' + job_.settings.target);
    if (const std::vector<Record> kept = readRecords(file); !kept.empty()) return kept[0];
    std::optional<Words> goal = findGoal();
    if (goal) writeRecords(file, {*goal});
    return goal;
  }

  Job& job_;
  fs::path wanted_;
  WrappedBuild build_;
  std::string makefile_;
};

}  // namespace

std::optional<fs::path> buildWithMake(Job& job, const fs::path& project, const fs::path& wanted) {
  requireProgram("make", makefileIn(project));
  return MakeBuild(job, project, wanted).run();
}

std::optional<fs::path> buildWithCommand(Job& job, const fs::path& wanted) {
  WrappedBuild build(job, job.settings.folder(), recipeOf("command", job.settings.buildCommand));
  removeOutdated(build);
  return finishIfBuilt(job, build, wanted, build.build(job.settings.buildCommand));
}

std::vector<CompileCommand> surveyWithMake(Job& job, const fs::path& project,
                                           const fs::path& file) {
  requireProgram("make", makefileIn(project));
  return MakeBuild(job, project, file).survey();
}

std::vector<CompileCommand> surveyWithCommand(Job& job) {
  WrappedBuild build(job, job.settings.folder(), recipeOf("command", job.settings.buildCommand));
  removeOutdated(build);
  return surveyedCommands(build, build.build(job.settings.buildCommand));
}

}  // namespace warpstep::project
