#pragma once

#include <chrono>
#include <map>
#include <string>

#include "base/files.h"
#include "base/records.h"

namespace warpstep {

/// A text that changes whenever the file does, even if its modification time is set back. Empty
/// for a missing file. A folder's changes when an entry is added, removed or renamed.
std::string stampOf(const fs::path& file);

/// The state of the files that some result was made from.
class FileStamps {
 public:
  FileStamps() = default;
  explicit FileStamps(const Record& record);

  /// Call it before reading the file. Watching a missing file notices its arrival.
  /// Returns whether the file exists.
  bool watch(const fs::path& file);

  /// For a file that was read at some time after `start`: if it has changed since, the result is
  /// taken to be out of date already.
  void watchReadSince(const fs::path& file, std::chrono::system_clock::time_point start);

  void merge(const FileStamps& other);

  bool unchanged() const;
  std::vector<fs::path> files() const;
  Record toRecord() const;

 private:
  std::map<std::string, std::string> stamps_;
};

}  // namespace warpstep
