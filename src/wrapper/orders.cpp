#include "wrapper/orders.h"

#include "base/error.h"

namespace warpstep::wrapper {

using toolchain::FlagPolicy;

void Orders::write(const fs::path& buildFolder) const {
  std::vector<Record> records = policy.toRecords();
  records.push_back({isConfiguring ? "configuring" : "building", onlySurveys ? "survey" : "real"});
  for (const MirroredPath& path : mirrored) records.push_back({path.original, path.copy});
  writeRecords(buildFolder / "orders", records);
}

Orders Orders::read(const fs::path& buildFolder) {
  const std::vector<Record> records = readRecords(buildFolder / "orders");
  if (records.size() <= FlagPolicy::kRecordCount) {
    throw Error("the compiler wrapper works only within a build that warpstep started");
  }
  Orders orders{.policy = FlagPolicy::fromRecords(records),
                .isConfiguring = records[FlagPolicy::kRecordCount].at(0) == "configuring",
                .onlySurveys = records[FlagPolicy::kRecordCount].at(1) == "survey"};
  for (const Record& record : std::span(records).subspan(FlagPolicy::kRecordCount + 1)) {
    orders.mirrored.push_back({record.at(0), record.at(1)});
  }
  return orders;
}

std::optional<fs::path> Orders::copyOf(const fs::path& original) const {
  for (const MirroredPath& path : mirrored) {
    if (isInside(original, path.original)) return relocated(original, path.original, path.copy);
  }
  return std::nullopt;
}

fs::path Orders::originalOf(const fs::path& path) const {
  for (const MirroredPath& each : mirrored) {
    for (const fs::path& copy : {each.copy, resolvePath(each.copy)}) {
      if (isInside(path, copy)) return relocated(path, copy, each.original);
    }
  }
  return path;
}

}  // namespace warpstep::wrapper
