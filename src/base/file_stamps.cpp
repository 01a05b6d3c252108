#include "base/file_stamps.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

namespace warpstep {
namespace {

std::chrono::nanoseconds sinceEpoch(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

std::string stampOf(const fs::path& file) {
  struct stat status{};
  if (::stat(file.c_str(), &status) != 0) return {};
  return fmt::format("{} {} {}", status.st_size, sinceEpoch(status.st_mtim).count(),
                     sinceEpoch(status.st_ctim).count());
}

FileStamps::FileStamps(const Record& record) {
  for (size_t at = 0; at + 1 < record.size(); at += 2) stamps_[record[at]] = record[at + 1];
}

bool FileStamps::watch(const fs::path& file) {
  const std::string stamp = stampOf(file);
  stamps_.try_emplace(file, stamp);
  return !stamp.empty();
}

void FileStamps::watchReadSince(const fs::path& file, std::chrono::system_clock::time_point start) {
  watch(file);
  struct stat status{};
  if (::stat(file.c_str(), &status) != 0) return;
  // A time that is still to come is a file server's clock, not an edit.
  const std::chrono::nanoseconds changed = sinceEpoch(status.st_ctim);
  if (changed >= start.time_since_epoch() &&
      changed <= std::chrono::system_clock::now().time_since_epoch()) {
    stamps_[file] = "changed while in use";
  }
}

void FileStamps::merge(const FileStamps& other) {
  for (const auto& [file, stamp] : other.stamps_) {
    const auto [known, isNew] = stamps_.try_emplace(file, stamp);
    if (known->second != stamp) known->second = "changed while in use";
  }
}

bool FileStamps::unchanged() const {
  return std::ranges::all_of(
      stamps_, [](const auto& entry) { return stampOf(entry.first) == entry.second; });
}

std::vector<fs::path> FileStamps::files() const {
  std::vector<fs::path> files;
  files.reserve(stamps_.size());
  for (const auto& [file, stamp] : stamps_) files.emplace_back(file);
  return files;
}

Record FileStamps::toRecord() const {
  Record record;
  for (const auto& [file, stamp] : stamps_) record.insert(record.end(), {file, stamp});
  return record;
}

}  // namespace warpstep
