#include "project/cmake/cmake_build.h"

#include "base/lists.h"
#include "base/text.h"
#include "project/build_files.h"
#include "project/cmake/cmake_cache.h"
#include "project/cmake/cmake_model.h"
#include "project/compilation_database.h"
#include "project/wrapped/wrapped_build.h"

namespace warpstep::project {
namespace {

using Words = std::vector<std::string>;

class CmakeBuild {
 public:
  CmakeBuild(Job& job, const fs::path& project)
      : job_(job),
        project_(project),
        options_(usersOptions()),
        build_(job, project, recipeOf("cmake", options_)) {}

  std::optional<fs::path> run(const fs::path& wanted) {
    configure();
    const std::vector<CmakeTarget> targets = readCmakeModel(buildFolder(), configuration());
    std::vector<Product> products = productsOf(targets, false);
    const auto lists = [&](const Product& product) { return holds(product.files, wanted); };
    if (isHeader(wanted) || (isFile(wanted) && std::ranges::none_of(products, lists))) {
      products = productsOf(targets, true);
    }
    const Product* product = chooseProduct(job_, products, project_, wanted);
    if (product == nullptr) return std::nullopt;

    build_.removeStaleProducts();
    const Captured step =
        build_.build({"cmake", "--build", buildFolder(), "--config", configuration(), "--target",
                      product->name, "--parallel", std::to_string(buildParallelism())});
    if (!step.termination.succeeded()) throw build_.failure(step);
    return build_.finish(product->executable, step);
  }

  std::vector<CompileCommand> survey() {
    configure();
    std::vector<CompileCommand> commands;
    if (const fs::path database = buildFolder() / "compile_commands.json"; isFile(database)) {
      for (const CompileCommand& command : readCompilationDatabase(database)) {
        commands.push_back(withUsersPaths(command, build_.orders()));
      }
    }
    // FindCUDA runs nvcc from scripts, which the database knows nothing of.
    const auto isCuda = [](const CompileCommand& each) { return each.file.extension() == ".cu"; };
    if (std::ranges::any_of(commands, isCuda)) return commands;
    build_.removeStaleProducts();
    build_.build({"cmake", "--build", buildFolder(), "--config", configuration()});
    std::ranges::copy_if(commandsIn(build_.journal(), build_.orders()),
                         std::back_inserter(commands), isCuda);
    return commands;
  }

 private:
  fs::path buildFolder() const { return build_.folder() / "cmake"; }
  fs::path configuredMark() const { return build_.folder() / "configured"; }
  std::string configuration() const { return job_.request.release ? "Release" : "Debug"; }

  /// Those of warpstep.toml come last, and so win.
  Words usersOptions() {
    Words options;
    if (job_.settings.cmakePreset.empty()) {
      for (const CacheEntry& entry : inheritedOptions(project_, job_.inputs)) {
        const std::string type = entry.type == "UNINITIALIZED" ? "" : ":" + entry.type;
        options.push_back("-D" + entry.name + type + "=" + entry.value);
      }
    } else {
      options.push_back("--preset=" + job_.settings.cmakePreset);
    }
    append(options, job_.settings.cmakeArgs);
    return options;
  }

  Words configureCommand(const Words& options) const {
    const toolchain::Toolkit& toolkit = build_.orders().policy.toolkit;
    Words words = {"cmake", "-S", build_.mirror().root(), "-B", buildFolder(),
                   "--no-warn-unused-cli", "-Wno-dev", "-Wno-deprecated",
                   "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_BUILD_TYPE=" + configuration(),
                   "-DCMAKE_CUDA_COMPILER=" + toolkit.nvcc.string(),
                   "-DCUDA_TOOLKIT_ROOT_DIR=" + toolkit.root.string(),
                   // Or the build would ask for the tests of a program that it may not run.
                   "-DCMAKE_GTEST_DISCOVER_TESTS_DISCOVERY_MODE=PRE_TEST",
                   "-DCMAKE_CATCH_DISCOVER_TESTS_DISCOVERY_MODE=PRE_TEST",
                   // CMake 4 refuses projects that ask for less.
                   "-DCMAKE_POLICY_VERSION_MINIMUM=3.5"};
    const bool namesGenerator = std::ranges::any_of(options, [](const std::string& option) {
      return option.starts_with("-G") || option.starts_with("--preset");
    });
    // Make is what a project has been tried with, unless it says otherwise.
    if (!namesGenerator) words.emplace_back(findProgram("make") ? "-GUnix Makefiles" : "-GNinja");
    for (const std::string& option : options)
      words.push_back(adaptBuildFile(option, build_.orders()));
    return words;
  }

  /// The project's first preset for debugging, else its first; empty if it has none.
  std::string likeliestPreset() {
    if (!isFile(project_ / "CMakePresets.json") && !isFile(project_ / "CMakeUserPresets.json"))
      return {};
    const Captured list = build_.configure({"cmake", "--list-presets"});
    Words names;
    for (const std::string_view line : splitLines(list.output)) {
      if (line.starts_with("  \"")) names.emplace_back(textBetween(line, "\"", "\""));
    }
    preferThose(names, [](const std::string& name) {
      return contains(name, "debug") || contains(name, "Debug");
    });
    return names.empty() ? "" : names.front();
  }

  /// Some projects get what they cannot do without from their presets alone.
  bool configuresWithPreset() {
    const std::string preset = job_.settings.cmakePreset.empty() ? likeliestPreset() : "";
    if (preset.empty()) return false;
    Words options = {"--preset=" + preset};
    append(options, job_.settings.cmakeArgs);
    fs::remove_all(buildFolder());
    requestCmakeModel(buildFolder());
    if (!build_.configure(configureCommand(options)).termination.succeeded()) return false;
    job_.note("CMake fails without a preset, so warpstep takes `" + preset +
              "`; `cmake.preset` in warpstep.toml names another");
    return true;
  }

  void configure() {
    // CMake sees by itself that its own files have changed, but not that a glob has.
    const Mirror::Changes& changes = build_.changes();
    if (!changes.buildFiles && !changes.listOfSources && isFile(configuredMark())) return;
    job_.progress("Configuring " + project_.filename().string() + " with CMake");
    // What a failed or interrupted run left in CMake's cache cannot be trusted, and an option's
    // new default would never take hold.
    if (!fs::remove(configuredMark())) fs::remove_all(buildFolder());
    if (changes.buildFiles) fs::remove(buildFolder() / "CMakeCache.txt");
    requestCmakeModel(buildFolder());
    const Captured step = build_.configure(configureCommand(options_));
    if (!step.termination.succeeded() && !configuresWithPreset()) throw build_.failure(step);
    writeFile(configuredMark(), "");
  }

  void addFiles(const CmakeTarget& target, bool withHeaders, std::vector<fs::path>& files) {
    const auto original = [&](const fs::path& path) {
      return resolvePath(build_.orders().originalOf(path.lexically_normal()));
    };
    std::vector<fs::path> includeFolders;
    std::ranges::transform(target.includeFolders, std::back_inserter(includeFolders), original);
    for (const fs::path& source : target.sources) {
      if (withHeaders && isSource(source)) {
        append(files, job_.workspace.closure(original(source), includeFolders).files);
      } else {
        files.push_back(original(source));
      }
    }
  }

  std::vector<Product> productsOf(const std::vector<CmakeTarget>& targets, bool withHeaders) {
    std::vector<Product> products;
    for (const CmakeTarget& target : targets) {
      if (target.executable.empty()) continue;
      Product product{.name = target.name, .executable = target.executable};
      addFiles(target, withHeaders, product.files);
      for (const CmakeTarget& other : targets) {
        if (other.isLibrary && holds(target.dependencies, other.id))
          addFiles(other, withHeaders, product.files);
      }
      products.push_back(std::move(product));
    }
    std::ranges::sort(products, {}, &Product::name);
    return products;
  }

  Job& job_;
  fs::path project_;
  Words options_;
  WrappedBuild build_;
};

}  // namespace

std::optional<fs::path> buildWithCmake(Job& job, const fs::path& project, const fs::path& wanted) {
  requireProgram("cmake", project / "CMakeLists.txt");
  return CmakeBuild(job, project).run(wanted);
}

std::vector<CompileCommand> surveyWithCmake(Job& job, const fs::path& project) {
  requireProgram("cmake", project / "CMakeLists.txt");
  return CmakeBuild(job, project).survey();
}

}  // namespace warpstep::project
