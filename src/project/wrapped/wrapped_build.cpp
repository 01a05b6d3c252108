#include "project/wrapped/wrapped_build.h"

#include <fmt/core.h>

#include "base/lists.h"
#include "base/preload.h"
#include "base/text.h"
#include "project/build_files.h"
#include "project/diagnostics.h"
#include "project/target.h"
#include "project/toolkit_stand_in.h"
#include "ptx/elf_file.h"
#include "toolchain/probing.h"
#include "wrapper/variables.h"

namespace warpstep::project {
namespace {

using wrapper::JournalEntry;

std::vector<fs::path> filesIn(const Record& stamps) {
  std::vector<fs::path> files;
  for (size_t at = 0; at < stamps.size(); at += 2) files.emplace_back(stamps[at]);
  return files;
}

bool isCurrent(const JournalEntry& entry) {
  return entry.succeeded && !entry.inputStamps.empty() && FileStamps(entry.inputStamps).unchanged();
}

/// The user's own files that a command read; the system's and the toolkit's are left out.
std::vector<fs::path> filesReadBy(const JournalEntry& entry, Workspace& workspace,
                                  const toolchain::FlagPolicy& policy) {
  const toolchain::Toolkit& toolkit = policy.toolkit;
  toolchain::CommandLine line = entry.line;
  addUsersSettings(line, policy);
  const auto ownFolders = [&](std::initializer_list<std::string_view> options) {
    std::vector<fs::path> folders;
    for (const toolchain::Option& option : line.options) {
      if (!holds(options, option.name)) continue;
      // For nvcc a value may be a list.
      const bool isOnePath = !stampOf(entry.folder / option.value).empty();
      for (const std::string_view name : split(option.value, isOnePath ? '\0' : ',')) {
        const fs::path folder = resolvePath(entry.folder / name);
        const bool isSystems = folder == "/usr/include" || holds(toolkit.includeFolders, folder);
        if (!isSystems) folders.push_back(folder);
      }
    }
    return folders;
  };
  const std::vector<fs::path> includeFolders = ownFolders({"-I", "-iquote", "-isystem"});
  std::vector<fs::path> files;
  for (const fs::path& input : ownFolders({"", "-include"})) {
    if (!isSource(input) && !isHeader(input)) {
      files.push_back(input);
      continue;
    }
    const IncludeClosure closure = workspace.closure(input, includeFolders);
    append(files, closure.files);
    if (closure.isComplete) continue;
    // A macro could name any header within reach.
    std::vector<fs::path> reach = includeFolders;
    reach.push_back(input.parent_path());
    for (const fs::path& folder : reach) {
      std::ranges::copy_if(workspace.filesBelow(folder), std::back_inserter(files), isHeader);
    }
  }
  for (const fs::path& folder : ownFolders({"-L"})) {
    for (const std::string& library : line.valuesOf("-l")) {
      for (const char* ending : {".so", ".a"}) {
        const fs::path file = folder / ("lib" + library + ending);
        if (isFile(file)) files.push_back(resolvePath(file));
      }
    }
  }
  return files;
}

/// Where the build has moved or copied an executable to, going by its name or failing that by its
/// size, if `spare` tells that, and its age.
fs::path findMoved(const fs::path& executable, const fs::path& spare, const fs::path& tree) {
  fs::path newest;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(tree)) {
    if (entry.is_symlink() || !entry.is_regular_file() ||
        contains(entry.path().filename().native(), ".so") ||
        (entry.status().permissions() & fs::perms::owner_exec) == fs::perms::none ||
        !ptx::isElfFile(entry)) {
      continue;
    }
    if (entry.path().filename() == executable.filename()) return entry;
    if (isFile(spare) && entry.file_size() != fs::file_size(spare)) continue;
    if (newest.empty() || entry.last_write_time() > fs::last_write_time(newest)) newest = entry;
  }
  return newest;
}

std::string describeProduct(Job& job, const Product& product) {
  const auto main = std::ranges::find_if(product.files, [&](const fs::path& file) {
    return isSource(file) && job.workspace.outline(file).hasMain;
  });
  return main == product.files.end() ? product.name
                                     : fmt::format("{} ({})", product.name, displayPath(*main));
}

}  // namespace

/// `ar` is not recorded, but an archive names its members.
std::vector<const JournalEntry*> stepsTo(const JournalEntry& link,
                                         const std::vector<JournalEntry>& journal,
                                         const fs::path& buildFolder) {
  std::vector<const JournalEntry*> steps = {&link};
  for (size_t at = 0; at < steps.size(); ++at) {
    for (const fs::path& input : filesIn(steps[at]->inputStamps)) {
      if (isSource(input) || isHeader(input)) continue;
      const bool isArchive =
          input.extension() == ".a" && isInside(input, buildFolder) && isFile(input);
      const std::string archive = isArchive ? readFile(input) : "";
      const auto goesIn = [&](const fs::path& output) {
        return output == input || mentions(archive, output.filename().string() + "/");
      };
      for (const JournalEntry& entry : journal) {
        if (std::ranges::any_of(entry.outputs, goesIn)) appendIfNew(steps, &entry);
      }
    }
  }
  return steps;
}

WrappedBuild::WrappedBuild(Job& job, const fs::path& project, const Record& recipe)
    : job_(job),
      project_(project),
      folder_(job, project, {recipe.front()}),
      orders_{.policy = job.policy(), .onlySurveys = job.onlySurveys},
      mirror_(job, project, folder_.path(), orders_) {
  startAfreshUnless(recipe);
  journal_ = wrapper::readJournal(folder());
  std::set<fs::path> products;
  for (const JournalEntry& entry : journal_)
    products.insert(entry.outputs.begin(), entry.outputs.end());
  changes_ = mirror_.synchronise(products);
}

void WrappedBuild::startAfreshUnless(const Record& recipe) {
  std::vector<Record> wanted = orders_.policy.toRecords();
  append(wanted,
         {recipe, toolchain::compilerEnvironment(),
          Record{stampOf(orders_.policy.toolkit.nvcc), stampOf(orders_.policy.hostCompiler)}});
  if (readRecords(folder() / "recipe") == wanted && !isFile(folder() / "running")) return;
  fs::remove(folder() / "recipe");
  for (const fs::path& entry : listFolder(folder())) {
    if (entry.filename() != "lock" && entry != folder_.scratch()) fs::remove_all(entry);
  }
  writeRecords(folder() / "recipe", wanted);
}

Captured WrappedBuild::run(const std::vector<std::string>& arguments, bool isConfiguring) {
  orders_.isConfiguring = isConfiguring;
  wrapper::Orders orders = orders_;
  if (isConfiguring) orders.policy.libraries.clear();
  orders.write(folder());

  // Where warpstep's own path has a space, `preload` goes through /proc, which the write guard
  // closes to the build.
  const fs::path hook = folder() / "hook.so";
  fs::remove(hook);
  fs::create_symlink(shippedFile("libwarpstep-hook.so"), hook);
  const fs::path program = shippedFile("warpstep-wrapper");
  const toolchain::Toolkit& toolkit = orders_.policy.toolkit;
  Command command{.arguments = {program, wrapper::kGuardRole},
                  .folder = mirror_.root(),
                  .environment = {{wrapper::kProgramVariable, program},
                                  {wrapper::kFolderVariable, resolvePath(folder())},
                                  {wrapper::kInsideVariable, std::nullopt},
                                  {wrapper::kCommandVariable, std::nullopt},
                                  {"PWD", mirror_.root()},
                                  {"TMPDIR", folder_.scratch()},
                                  {"CCACHE_DISABLE", "1"},
                                  {"MAKEFLAGS", std::nullopt},
                                  {"MAKELEVEL", std::nullopt}}};
  command.environment.merge(standInFor(orders_.policy, folder() / "toolkit"));
  preloadFile(command.environment, hook);
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDA_INSTALL_PATH"}) {
    if (!job_.settings.toolkit.empty() ||
        !isFile(toolchain::environmentValue(variable) + "/bin/nvcc")) {
      command.environment[variable] = toolkit.root;
    }
  }
  append(command.arguments, arguments);

  std::string pending;
  return job_.run(command, [&](std::string_view piece) {
    pending += piece;
    for (size_t end = pending.find('\n'); end != std::string::npos; end = pending.find('\n')) {
      if (pending.starts_with(wrapper::kProgressPrefix)) {
        job_.progress(
            pending.substr(wrapper::kProgressPrefix.size(), end - wrapper::kProgressPrefix.size()));
      }
      pending.erase(0, end + 1);
    }
  });
}

Captured WrappedBuild::configure(const std::vector<std::string>& arguments) {
  return run(arguments, true);
}

bool WrappedBuild::removeProductsIf(const std::function<bool(const JournalEntry&)>& test) {
  bool allWereThere = true;
  std::erase_if(journal_, [&](const JournalEntry& entry) {
    if (!test(entry)) return false;
    for (const fs::path& output : entry.outputs)
      allWereThere &= fs::remove(output) || !entry.succeeded;
    entry.erase(folder());
    return true;
  });
  return allWereThere;
}

bool WrappedBuild::removeStaleProducts() {
  return removeProductsIf(std::not_fn(isCurrent));
}

bool WrappedBuild::removeProducts(bool objectsToo) {
  return removeProductsIf([&](const JournalEntry& entry) {
    return objectsToo || entry.line.links() || entry.line.has({"-dlink", "-lib"});
  });
}

Captured WrappedBuild::build(const std::vector<std::string>& arguments) {
  // If this stays, the tools had no chance to take back what they had half written.
  const fs::path marker = folder() / "running";
  const auto start = std::chrono::system_clock::now();
  const auto settle = [&] {
    stampNewEntries(start);
    fs::remove(marker);
  };
  writeFile(marker, "");
  try {
    Captured step = run(arguments, false);
    settle();
    return step;
  } catch (const Error& error) {
    if (error.status() == ExitStatus::Interrupted) settle();
    throw;
  }
}

void WrappedBuild::stampNewEntries(std::chrono::system_clock::time_point start) {
  FileStamps unused;
  Workspace workspace(unused);
  const fs::path own = resolvePath(folder());
  journal_ = wrapper::readJournal(folder());
  for (JournalEntry& entry : journal_) {
    if (entry.inputStamps.empty()) {
      FileStamps stamps;
      for (const fs::path& file : filesReadBy(entry, workspace, orders_.policy)) {
        if (isInside(file, own)) stamps.watch(file);
        if (!isInside(file, own)) stamps.watchReadSince(file, start);
      }
      entry.inputStamps = stamps.toRecord();
      entry.write(folder());
      for (const std::string& note : entry.notes) job_.note(note);
    }
    Record outside;
    for (size_t at = 0; at + 1 < entry.inputStamps.size(); at += 2) {
      if (!isInside(entry.inputStamps[at], own))
        append(outside, std::span(entry.inputStamps).subspan(at, 2));
    }
    job_.inputs.merge(FileStamps(outside));
  }
}

std::vector<Product> WrappedBuild::products() const {
  std::vector<Product> products;
  std::vector<Product> removed;
  for (const JournalEntry& link : journal_) {
    const fs::path& output = link.outputs.front();
    if (!link.line.links() || link.line.has({"-shared", "--shared"}) ||
        contains(output.native(), "/CMakeFiles/") ||
        contains(join(link.line.valuesOf("-Xcompiler"), " "), "-shared")) {
      continue;
    }
    const fs::path spare = link.spare(folder());
    Product product{.executable = isFile(output) || !link.succeeded
                                      ? output
                                      : findMoved(output, spare, folder() / "tree")};
    const bool isRemoved = product.executable.empty();
    if (isRemoved && !isFile(spare)) continue;
    if (isRemoved) product.executable = spare;
    product.name = product.executable.filename();
    for (const JournalEntry* step : stepsTo(link, journal_, resolvePath(folder()))) {
      product.isCurrent = product.isCurrent && isCurrent(*step);
      for (const fs::path& file : filesIn(step->inputStamps)) {
        if (isSource(file) || isHeader(file))
          product.files.push_back(resolvePath(orders_.originalOf(file)));
      }
    }
    (isRemoved ? removed : products).push_back(std::move(product));
  }
  // Beside programs that stay, one that the build removes is a probe or a tool of its own.
  if (products.empty()) products = std::move(removed);
  std::ranges::sort(products, {}, &Product::executable);
  return products;
}

std::string WrappedBuild::withUsersPaths(std::string output) const {
  for (fs::path folder = project_; folder.has_relative_path(); folder = folder.parent_path()) {
    const fs::path copy = mirror_.copyOf(folder);
    output = replaceAll(replaceAll(output, copy.native(), folder.native()),
                        resolvePath(copy).native(), folder.native());
  }
  return output;
}

BuildError WrappedBuild::failure(const Captured& step) const {
  return buildFailure(withUsersPaths(step.output), project_, folder_.log());
}

bool WrappedBuild::failedInSource(const Captured& step) const {
  return blamesSource(parseDiagnostics(withUsersPaths(step.output), project_));
}

fs::path WrappedBuild::finish(const fs::path& executable, const Captured& step) {
  job_.result.warnings += formatWarnings(withUsersPaths(step.output), project_);
  job_.result.sourceMap = mirror_.sourceMap();
  if (!step.termination.succeeded()) {
    writeFile(folder_.log(), withUsersPaths(step.output));
    job_.note(fmt::format("{} was built, but another part of the project failed: see {}",
                          executable.filename().string(), folder_.log().string()));
  }
  job_.inputs.watch(executable);
  return executable;
}

Record recipeOf(const std::string& system, const std::vector<std::string>& arguments) {
  Record recipe = {system};
  append(recipe, arguments);
  return recipe;
}

const Product* chooseProduct(Job& job, const std::vector<Product>& products,
                             const fs::path& project, const fs::path& wanted) {
  std::vector<const Product*> left;
  left.reserve(products.size());
  for (const Product& product : products) left.push_back(&product);
  const auto usesWanted = [&](const Product* product) {
    return std::ranges::any_of(product->files,
                               [&](const fs::path& file) { return isInside(file, wanted); });
  };
  if (isFolder(wanted)) {
    preferThose(left, usesWanted);
    if (!left.empty() && !usesWanted(left.front()) && wanted != project &&
        wanted != job.settings.folder()) {
      // A part of the project may make programs of sources that lie elsewhere.
      const std::string part = "/" + wanted.lexically_relative(project).native() + "/";
      std::erase_if(left, [&](const Product* product) {
        return !contains(product->executable.native(), part);
      });
    }
  } else {
    std::erase_if(left, std::not_fn(usesWanted));
  }
  const std::string& named = job.settings.target;
  preferThose(left, [&](const Product* product) {
    return !named.empty() &&
           (product->name == named || product->executable.native().ends_with("/" + named) ||
            holds(product->files, resolvePath(job.settings.folder() / named)));
  });
  preferThose(left, [](const Product* product) {
    return std::ranges::any_of(product->files,
                               [](const fs::path& file) { return file.extension() == ".cu"; });
  });
  if (isSource(wanted) && job.workspace.outline(wanted).hasMain) {
    preferThose(left, [&](const Product* product) { return product->name == wanted.stem(); });
  }
  if (left.size() <= 1) return left.empty() ? nullptr : left.front();
  std::vector<std::string> choices;
  choices.reserve(left.size());
  for (const Product* product : left) choices.push_back(describeProduct(job, *product));
  throw ambiguityError(wanted, choices);
}

}  // namespace warpstep::project
