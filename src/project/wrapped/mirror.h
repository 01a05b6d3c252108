#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "project/job.h"
#include "wrapper/orders.h"

namespace warpstep::project {

/// A copy of a project in the cache, where its build system may write what it likes.
///
/// The project's folder and those above it get plain names. Each source starts with a #line that
/// names its original, so that messages, __FILE__ and debug information know nothing of the copy.
/// What the project names outside its folder (`../Common`) is copied too.
class Mirror {
 public:
  struct Changes {
    bool buildFiles = false;
    bool listOfSources = false;
  };

  /// `orders.mirrored` is filled in.
  Mirror(Job& job, fs::path project, const fs::path& workFolder, wrapper::Orders& orders);

  /// Brings the copy up to date. The user's own versions of `products` never replace ours.
  Changes synchronise(const std::set<fs::path>& products);

  fs::path root() const { return copyOf(project_); }
  /// For any path at or below the folders above the project.
  fs::path copyOf(const fs::path& original) const;
  SourceMap sourceMap() const;

 private:
  struct Entry {
    std::string stamp;
    std::string references;  ///< The parts of its text that may name other files.
    bool isLinked = false;
  };

  void survey(const fs::path& path, std::vector<fs::path>& trail);
  void surveyAbove();
  void noteAbsentTools(const fs::path& file, std::string_view text);
  void update(const fs::path& original, const Entry& entry, bool isNew);

  Job& job_;
  fs::path project_;
  fs::path tree_;
  fs::path indexFile_;
  wrapper::Orders& orders_;
  std::map<fs::path, Entry> previous_;
  std::map<fs::path, Entry> current_;
  std::vector<fs::path> folders_;
  uintmax_t dataBytes_ = 0;
};

}  // namespace warpstep::project
