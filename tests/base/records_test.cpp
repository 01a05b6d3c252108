#include "base/records.h"

#include <gtest/gtest.h>

#include "base/file_stamps.h"
#include "support/sandbox.h"

namespace warpstep {
namespace {

TEST(Records, AnyBytesSurviveAndNoPartIsTakenForTheWhole) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<Record> records(1 + random() % 4);
    for (Record& record : records) {
      record.resize(random() % 4);
      for (std::string& field : record)
        field.assign(random() % 3, static_cast<char>(1 + random() % 255));
    }
    const std::string bytes = encodeRecords(records);
    ASSERT_EQ(decodeRecords(bytes), records);
    ASSERT_TRUE(decodeRecords(bytes.substr(0, random() % bytes.size())).empty());
    const std::string broken = test::damaged(bytes, random);
    ASSERT_LE(decodeRecords(broken).size(), broken.size());
  }
}

TEST(FileStamps, NoticeEditsAndArrivals) {
  const test::Sandbox box({{"a", "one"}, {"folder/b", ""}});
  FileStamps stamps;
  EXPECT_TRUE(stamps.watch(box / "a"));
  EXPECT_FALSE(stamps.watch(box / "absent"));
  EXPECT_TRUE(FileStamps(stamps.toRecord()).unchanged());
  box.write({{"absent", ""}});
  EXPECT_FALSE(stamps.unchanged());
  fs::remove(box / "absent");
  EXPECT_TRUE(stamps.unchanged());
  box.write({{"a", "three"}});
  EXPECT_FALSE(stamps.unchanged());
}

TEST(FileStamps, DistrustAFileThatChangedWhileItWasInUse) {
  const auto start = std::chrono::system_clock::now() - std::chrono::minutes(1);
  const test::Sandbox box(test::Files{{"a", "one"}});
  FileStamps stamps;
  stamps.watchReadSince(box / "a", start);
  EXPECT_FALSE(stamps.unchanged());
}

}  // namespace
}  // namespace warpstep
