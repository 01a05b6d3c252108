#include "project/target.h"

#include <fmt/core.h>

#include "base/lists.h"
#include "base/text.h"
#include "project/loose_build.h"

namespace warpstep::project {
namespace {

fs::path chooseMain(const Job& job, const fs::path& target, const std::vector<fs::path>& mains) {
  std::vector<std::string> choices;
  for (const fs::path& main : mains) {
    const std::string& wanted = job.settings.target;
    const bool isWanted = !wanted.empty() && (main.stem() == wanted ||
                                              main == resolvePath(job.settings.folder() / wanted));
    if (mains.size() == 1 || isWanted) return main;
    choices.push_back(displayPath(main));
  }
  throw ambiguityError(target, choices);
}

fs::path buildMain(Job& job, const fs::path& main) {
  return buildLoose(job, {main});
}

}  // namespace

fs::path buildTarget(Job& job, const fs::path& target) {
  if (isFolder(target)) {
    const std::vector<fs::path> mains = mainsIn(job, target);
    if (mains.empty()) throw usageError("there is no program in " + target.string());
    return buildMain(job, chooseMain(job, target, mains));
  }
  if (isSource(target) && job.workspace.outline(target).hasMain) return buildMain(job, target);
  const std::vector<fs::path> mains = mainsUsing(job, target);
  return buildMain(job, mains.empty() ? target : chooseMain(job, target, mains));
}

Error ambiguityError(const fs::path& target, const std::vector<std::string>& choices) {
  const std::string shown = displayPath(target);
  return usageError(
      fmt::format("{} {} {} programs:\n  {}", shown == "." ? "this folder" : shown,
                  isFolder(target) ? "holds" : "belongs to", choices.size(), join(choices, "\n  ")),
      "Name the file that has the `main` you want, or set `target` in warpstep.toml.");
}

}  // namespace warpstep::project
