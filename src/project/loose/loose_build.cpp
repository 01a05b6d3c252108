#include "project/loose/loose_build.h"

#include <set>
#include <utility>

#include "base/lists.h"
#include "base/text.h"
#include "project/cures.h"
#include "project/diagnostics.h"
#include "project/loose/loose_compiler.h"

namespace warpstep::project {
namespace {

using Names = std::set<std::string>;

/// "scale" for "float geometry::scale<3>(float*)": what a definition must mention.
std::string bareName(std::string_view symbol) {
  if (contains(symbol, "operator")) return "operator";
  const std::string readable = demangle(std::string(symbol));
  std::string_view name = functionName(readable);
  name = name.substr(0, name.find('['));
  if (name.ends_with('>')) name = name.substr(0, name.find('<'));
  return std::string(name.substr(name.find_last_of(":~ ") + 1));
}

Names missingNames(std::string_view linkerOutput) {
  Names names;
  for (const std::string_view line : splitLines(linkerOutput)) {
    for (const std::string_view opening : {"undefined reference to `", "ndefined reference to '"}) {
      const std::string_view symbol = textBetween(line, opening, "'");
      if (!symbol.empty()) names.insert(bareName(symbol));
    }
  }
  return names;
}

/// The second sign is only a warning, but the program would then use a variable of its own. So is
/// the last, for a kernel template that another file instantiates, but the link would fail.
bool asksForSeparableCode(const Step& step) {
  return contains(step.output, "Unresolved extern") ||
         contains(step.output, "is treated as a static definition") ||
         contains(step.output, "requires separate compilation mode") ||
         contains(step.output, "must have a definition in the current translation unit");
}

class LooseBuild {
 public:
  LooseBuild(Job& job, const std::vector<fs::path>& given)
      : job_(job), given_(given), compiler_(job, given.front()) {}

  fs::path run() {
    // What was found last time saves the failed links that found it, but may no longer hold.
    const bool remembered = recall();
    Step step = compileAndLink();
    if (!step.succeeded && remembered && !failedInGivenSource_) {
      sources_ = given_;
      step = compileAndLink();
    }
    if (!step.succeeded && failedToLink_) step = addSiblings(step);
    if (!step.succeeded) throw failureOf(step);

    Record plan = {separable_ ? "separable" : "whole"};
    append(plan, sources_);
    writeRecords(planFile(), {plan});
    for (const auto& [product, output] : outputs_)
      job_.result.warnings += formatWarnings(output, home());
    return step.product;
  }

 private:
  BuildError failureOf(const Step& step) const {
    BuildError error = buildFailure(step.output, home(), compiler_.folder().log());
    const std::string more = job_.settings.file.empty() ? cureForOtherBuildSystem(home()) : "";
    if (more.empty()) return error;
    return {error.what(), more + "\n" + error.cure(), error.diagnostics()};
  }

  fs::path home() const { return given_.front().parent_path(); }
  fs::path planFile() const { return compiler_.folder().path() / "plan"; }

  bool recall() {
    sources_ = given_;
    const std::vector<Record> plan = readRecords(planFile());
    if (plan.empty() || plan[0].empty()) return false;
    separable_ = plan[0][0] == "separable";
    for (const std::string& source : std::span(plan[0]).subspan(1)) {
      if (isFile(source) && isStillNeeded(source)) appendIfNew(sources_, fs::path(source));
    }
    return sources_.size() > given_.size();
  }

  bool isStillNeeded(const fs::path& sibling) {
    const Names& defined = job_.workspace.outline(sibling).defined;
    for (const fs::path& source : sources_) {
      for (const fs::path& file : compiler_.flagsOf(source).files) {
        const Names& mentioned = job_.workspace.outline(file).mentioned;
        if (std::ranges::any_of(defined,
                                [&](const auto& name) { return mentioned.contains(name); }))
          return true;
      }
    }
    return false;
  }

  Step compileAndLink() {
    failedToLink_ = false;
    std::vector<Step> steps = compiler_.compile(sources_, separable_);
    if (!separable_ && std::ranges::any_of(steps, asksForSeparableCode)) {
      separable_ = true;
      outputs_.clear();
      steps = compiler_.compile(sources_, separable_);
    }
    for (size_t index = 0; index < steps.size(); ++index) {
      failedInGivenSource_ = !steps[index].succeeded && index < given_.size();
      if (!steps[index].succeeded) return steps[index];
      if (steps[index].ran) outputs_[steps[index].product] = steps[index].output;
    }
    Step linked = compiler_.link(sources_, separable_);
    failedToLink_ = !linked.succeeded;
    if (linked.ran) outputs_[linked.product] = linked.output;
    return linked;
  }

  /// Sources that are not in the program yet: those beside its headers, then the rest by distance.
  std::vector<fs::path> candidates() {
    std::vector<fs::path> included;
    for (const fs::path& source : sources_) append(included, compiler_.flagsOf(source).files);
    std::vector<fs::path> files;
    for (const fs::path& header : included) append(files, listFolder(header.parent_path()));
    append(files, job_.workspace.filesAround(home()));
    std::ranges::stable_partition(files, [&](const fs::path& file) {
      return std::ranges::any_of(included, [&](const fs::path& header) {
        return header.stem() == file.stem() && header.parent_path() == file.parent_path();
      });
    });
    std::erase_if(files, [&](const fs::path& file) {
      return !isSource(file) || holds(included, resolvePath(file)) ||
             job_.workspace.outline(file).standsAlone();
    });
    return files;
  }

  /// One untried file for each name, so that two versions of a function never meet.
  std::map<fs::path, Names> proposeSiblings(const Names& missing) {
    std::map<fs::path, Names> proposed;
    const std::vector<fs::path> files = candidates();
    for (const std::string& name : missing) {
      const auto defines = [&](const fs::path& file) {
        const SourceOutline& outline = job_.workspace.outline(file);
        // A macro may make the definition; "vtable for Shape" comes with Shape's members.
        const bool hidden =
            file.parent_path() == home() && outline.mentioned.contains(name) && guessing_;
        return (outline.defined.contains(name) || hidden) && !tried_.contains({file, name});
      };
      const auto chosen =
          std::ranges::find_if(proposed, [&](const auto& entry) { return defines(entry.first); });
      const auto found = std::ranges::find_if(files, defines);
      if (found == files.end()) continue;
      const fs::path file = chosen != proposed.end() ? chosen->first : *found;
      proposed[file].insert(name);
      tried_.insert({file, name});
    }
    return proposed;
  }

  Step addSiblings(Step failure) {
    while (true) {
      const std::map<fs::path, Names> proposed = proposeSiblings(missingNames(failure.output));
      if (proposed.empty() && std::exchange(guessing_, true)) return failure;
      if (proposed.empty()) continue;
      const std::vector<fs::path> before = sources_;
      for (const auto& [file, names] : proposed) sources_.push_back(file);
      Step step = compileAndLink();
      if (step.succeeded || (!failedToLink_ && !guessing_)) return step;

      // A file that brought nothing, such as another overload, makes way for the next.
      const Names stillMissing = missingNames(step.output);
      for (const auto& [file, names] : proposed) {
        if (!failedToLink_ || (std::ranges::includes(stillMissing, names) &&
                               symbolLines(step) == symbolLines(failure))) {
          std::erase(sources_, file);
        }
      }
      if (sources_ != before) failure = step;
    }
  }

  static Names symbolLines(const Step& step) {
    Names lines;
    for (const std::string_view line : splitLines(step.output)) {
      if (const size_t at = line.find("ndefined reference"); at != std::string_view::npos) {
        lines.emplace(line.substr(at));
      }
    }
    return lines;
  }

  Job& job_;
  const std::vector<fs::path>& given_;
  LooseCompiler compiler_;
  std::vector<fs::path> sources_;
  std::map<fs::path, std::string> outputs_;
  std::set<std::pair<fs::path, std::string>> tried_;
  bool separable_ = false;
  bool guessing_ = false;
  bool failedToLink_ = false;
  bool failedInGivenSource_ = false;
};

std::vector<fs::path> mainsAmong(Job& job, std::vector<fs::path> files) {
  std::erase_if(files, [&](const fs::path& file) {
    return !isSource(file) || !job.workspace.outline(file).hasMain;
  });
  preferThose(files,
              [&](const fs::path& file) { return job.workspace.outline(file).standsAlone(); });
  return files;
}

/// Whether the program of `main` includes `file`, or uses what it defines, by way of any siblings.
bool uses(Job& job, const fs::path& main, const fs::path& file,
          const std::vector<fs::path>& siblings) {
  std::vector<fs::path> sources = {main};
  for (size_t at = 0; at < sources.size(); ++at) {
    const std::vector<fs::path> files = inferLooseFlags(job, sources[at], main.parent_path()).files;
    if (holds(files, file)) return true;
    Names own;
    for (const fs::path& each : files) own.merge(Names(job.workspace.outline(each).defined));
    const Names& mentioned = job.workspace.outline(sources[at]).mentioned;
    const auto isWanted = [&](const std::string& name) {
      return mentioned.contains(name) && !own.contains(name);
    };
    // What the program's own folder defines is not taken from a neighbour's.
    for (const bool isAtHome : {true, false}) {
      Names found;
      for (const fs::path& sibling : siblings) {
        const Names& defined = job.workspace.outline(sibling).defined;
        if (isInside(sibling, main.parent_path()) != isAtHome ||
            std::ranges::none_of(defined, isWanted)) {
          continue;
        }
        appendIfNew(sources, sibling);
        found.insert(defined.begin(), defined.end());
      }
      own.merge(found);
    }
  }
  return false;
}

/// What `select` takes from the sources around `file`, in wider circles until it takes any.
std::vector<fs::path> nearestSources(
    Job& job, const fs::path& file,
    const std::function<std::vector<fs::path>(const std::vector<fs::path>&)>& select) {
  constexpr size_t kWidestCircle = 4;
  std::vector<fs::path> circles = foldersUpward(file.parent_path());
  circles.resize(std::min(circles.size(), kWidestCircle));
  for (const fs::path& folder : circles) {
    std::vector<fs::path> sources = job.workspace.filesBelow(folder);
    std::erase_if(sources, std::not_fn(isSource));
    if (std::vector<fs::path> selected = select(sources); !selected.empty()) return selected;
  }
  return {};
}

}  // namespace

fs::path buildLoose(Job& job, const std::vector<fs::path>& sources) {
  job.inputs.watch(sources.front().parent_path());
  return LooseBuild(job, sources).run();
}

std::vector<fs::path> mainsIn(Job& job, const fs::path& folder) {
  std::vector<fs::path> mains = mainsAmong(job, job.workspace.filesBelow(folder));
  preferThose(mains, [&](const fs::path& file) { return file.parent_path() == folder; });
  preferThose(mains, [](const fs::path& file) { return file.extension() == ".cu"; });
  return mains;
}

std::vector<fs::path> mainsUsing(Job& job, const fs::path& file) {
  return nearestSources(job, file, [&](const std::vector<fs::path>& sources) {
    std::vector<fs::path> siblings = sources;
    std::erase_if(siblings,
                  [&](const fs::path& each) { return job.workspace.outline(each).standsAlone(); });
    std::vector<fs::path> mains = mainsAmong(job, sources);
    std::erase_if(mains, [&](const fs::path& main) { return !uses(job, main, file, siblings); });
    return mains;
  });
}

std::vector<fs::path> sourcesIncluding(Job& job, const fs::path& header) {
  return nearestSources(job, header, [&](std::vector<fs::path> sources) {
    std::erase_if(sources, [&](const fs::path& source) {
      return !holds(inferLooseFlags(job, source, source.parent_path()).files, header);
    });
    return sources;
  });
}

}  // namespace warpstep::project
