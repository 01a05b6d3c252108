#pragma once

#include <string>
#include <vector>

#include "project/job.h"
#include "project/wrapped/mirror.h"
#include "wrapper/journal.h"

namespace warpstep::project {

/// A program that a project builds.
struct Product {
  std::string name;
  fs::path executable;
  std::vector<fs::path> files;  ///< The user's sources and headers that go into it.
  bool isCurrent = true;        ///< False if a step on the way to it failed.
};

/// Runs a project's own build system in a mirror, with the wrapper before every compiler.
class WrappedBuild {
 public:
  /// Updates the mirror. Earlier results are dropped if `recipe` or the toolchain has changed, or
  /// if a build was killed.
  WrappedBuild(Job& job, const fs::path& project, const Record& recipe);
  WrappedBuild(const WrappedBuild&) = delete;
  WrappedBuild& operator=(const WrappedBuild&) = delete;

  const fs::path& folder() const { return folder_.path(); }
  const Mirror& mirror() const { return mirror_; }
  const fs::path& project() const { return project_; }
  const Mirror::Changes& changes() const { return changes_; }
  const wrapper::Orders& orders() const { return orders_; }

  const std::vector<wrapper::JournalEntry>& journal() const { return journal_; }

  /// Runs a command that only looks, or tries the compilers out.
  Captured configure(const std::vector<std::string>& arguments);

  /// Removes the products whose sources, headers or libraries have changed, since few Makefiles
  /// know of headers. Returns false if one of them was not where the compiler had put it.
  bool removeStaleProducts();
  /// For a build system that does not notice changed flags or a dropped source by itself.
  /// Returns the same.
  bool removeProducts(bool objectsToo);

  Captured build(const std::vector<std::string>& arguments);

  /// The executables in the journal.
  std::vector<Product> products() const;

  /// Explains the failure of `configure` or `build`.
  BuildError failure(const Captured& step) const;
  bool failedInSource(const Captured& step) const;

  /// Fills in the job's result.
  fs::path finish(const fs::path& executable, const Captured& step);

 private:
  void startAfreshUnless(const Record& recipe);
  Captured run(const std::vector<std::string>& arguments, bool isConfiguring);
  bool removeProductsIf(const std::function<bool(const wrapper::JournalEntry&)>& test);
  void stampNewEntries(std::chrono::system_clock::time_point start);
  std::string withUsersPaths(std::string output) const;

  Job& job_;
  fs::path project_;
  WorkFolder folder_;
  wrapper::Orders orders_;
  Mirror mirror_;
  Mirror::Changes changes_;
  std::vector<wrapper::JournalEntry> journal_;
};

/// A build system's name, with the user's arguments for it.
Record recipeOf(const std::string& system, const std::vector<std::string>& arguments);

/// The one of `products` that `wanted`, a file or folder of the user's, stands for; null if it
/// belongs to none. Throws Error that lists them if several are left.
const Product* chooseProduct(Job& job, const std::vector<Product>& products,
                             const fs::path& project, const fs::path& wanted);

/// All the commands on the way to `link`.
std::vector<const wrapper::JournalEntry*> stepsTo(const wrapper::JournalEntry& link,
                                                  const std::vector<wrapper::JournalEntry>& journal,
                                                  const fs::path& buildFolder);

}  // namespace warpstep::project
