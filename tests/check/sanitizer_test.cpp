// `check --device gpu`, against what compute-sanitizer has written on a real card.

#include <gmock/gmock.h>

#include "base/text.h"
#include "check/gpu/gpu_check.h"
#include "check/gpu/sanitizer_findings.h"
#include "support/cases.h"
#include "support/sandbox.h"

namespace warpstep::check::gpu {
namespace {

using findings::Finding;
using testing::HasSubstr;

std::string recorded(const std::string& name) {
  return readFile(test::testFile("check/sanitizer") / (name + ".txt"));
}

std::vector<Finding> findingsIn(const std::string& text, const run::AllocationLog& log = {}) {
  return findingsOf(parseSanitizerLog(text), log, run::Reports(run::RunRequest().mapSource));
}

struct Expected {
  const char* log;
  const char* rule;
  const char* file;
  int line;  ///< As the source was when the log was recorded.
  const char* words;
};

constexpr Expected kExpected[] = {
    {"offByOne.memcheck", "out-of-bounds", "bounds.cu", 7,
     "kernel fill, block (3,0,0) thread (232,0,0), writes 4 bytes out of bounds, at offset 4000"},
    {"signedBin.memcheck", "out-of-bounds", "bounds.cu", 103, "at offset -244"},
    {"sharedIntoShared.memcheck", "out-of-bounds", "bounds.cu", 146, "outside its shared memory"},
    {"heapInAKernel.memcheck", "out-of-bounds", "bounds.cu", 214, "kernel makeText"},
    {"oddVectorLoad.memcheck", "misaligned", "pointers.cu", 141, "reads 16 bytes"},
    {"shallowCopy.memcheck", "invalid-pointer", "pointers.cu", 93, "not device memory"},
    {"labelOutOfRange.memcheck", "assertion", "pointers.cu", 162, "kernel lookUp"},
    {"printed.initcheck", "uninitialized", "uninitialized.cu", 128, "that nothing has written"},
    {"missingBarrier.racecheck", "race", "races.cu", 7, "races.cu:9: the other thread reads"},
    {"lockstepWarp.racecheck", "race", "races.cu", 42, "__syncwarp()"},
    {"maskWithoutTheCaller.synccheck", "barrier", "barriers.cu", 73, "barriers.cu:80: launched"},
};

TEST(Sanitizer, EachLogBecomesOneFinding) {
  for (const Expected& expected : kExpected) {
    SCOPED_TRACE(expected.log);
    EXPECT_EQ(parseSanitizerLog(recorded(expected.log)).failure, "");
    const std::vector<Finding> found = findingsIn(recorded(expected.log));
    ASSERT_EQ(found.size(), 1);
    EXPECT_EQ(found[0].rule, expected.rule);
    EXPECT_EQ(found[0].location.file.filename(), expected.file);
    EXPECT_EQ(found[0].location.start.line, expected.line);
    EXPECT_THAT(toDescription(found[0]), HasSubstr(expected.words));
  }
}

TEST(Sanitizer, ARunThatWasKilledStillHasItsFindings) {
  const std::string text = recorded("lostAllocation.memcheck");
  EXPECT_THAT(parseSanitizerLog(text).failure, HasSubstr("without a summary"));
  EXPECT_THAT(findingsIn(text).at(0).message,
              HasSubstr("through a null pointer (address 0x8000) (2 other threads too)"));
}

TEST(Sanitizer, TheWatchsAllocationsTellAUseAfterFree) {
  const std::string text = recorded("staleAfterGrowing.memcheck");
  run::AllocationLog log;
  log.add({.range = {*parseSanitizerLog(text).reports.at(0).address - 12, 64}, .isFreed = true});
  EXPECT_EQ(findingsIn(text, log).at(0).rule, "use-after-free");
}

TEST(Sanitizer, ReadsTheFramesOfOlderVersions) {
  const SanitizerLog log = parseSanitizerLog(
      "========= Invalid __global__ read of size 4 bytes\n"
      "=========     at 0x70 in /src/a b.cu:12:ns::fill(float *, int)\n");
  const vgpu::SourcePlace& frame = log.reports.at(0).deviceFrames.at(0);
  EXPECT_EQ(frame.file + " " + std::to_string(frame.line) + " " + frame.function,
            "/src/a b.cu 12 ns::fill");
}

TEST(Sanitizer, ADamagedLogIsReadAndOneCutShortIsAFailure) {
  std::mt19937 random(7);
  for (const Expected& expected : kExpected) {
    const std::string text = recorded(expected.log);
    EXPECT_NE(parseSanitizerLog(text.substr(0, random() % text.find("SUMMARY"))).failure, "");
    for (int round = 0; round < 30; ++round) {
      for (const Finding& finding : findingsIn(test::damaged(text, random))) {
        EXPECT_NE(finding.rule, "");
      }
    }
  }
}

/// Stands in for the sanitizer: notes its tool and the program, and leaves that tool's log.
class PlayedSanitizer : public testing::Test {
 protected:
  PlayedSanitizer() {
    folder_.write({{"sanitizer", R"sh(#!/bin/sh
cd "$(dirname "$0")"; for last; do :; done; echo "$2 $last" >> runs; echo "$*" > "$2.words"; cp "$2" "$4"
)sh"}});
    for (const std::string tool : {"memcheck", "racecheck", "initcheck", "synccheck"}) {
      answer(tool, recorded("clean." + tool));
    }
  }

  void answer(const std::string& tool, const std::string& log) { folder_.write({{tool, log}}); }
  std::string runs() const { return readFile(folder_ / "runs"); }

  int check(const std::string& kernels = {}) {
    return checkOnGpu({.command = {{"true", "$(a b)"}},
                       .onFinding = [this](const Finding& each) { rules_.push_back(each.rule); }},
                      {.sanitizer = folder_ / "sanitizer", .kernelPattern = kernels});
  }

  test::Sandbox folder_;
  std::vector<std::string> rules_;
};

TEST_F(PlayedSanitizer, PassesOnlyAfterAllFourTools) {
  EXPECT_EQ(check(), 0);
  EXPECT_EQ(runs(), "memcheck $(a b)\nracecheck $(a b)\ninitcheck $(a b)\nsynccheck $(a b)\n");
}

TEST_F(PlayedSanitizer, GathersTheFindingsOfAllTools) {
  answer("racecheck", recorded("lockstepWarp.racecheck"));
  answer("synccheck", recorded("maskWithoutTheCaller.synccheck"));
  EXPECT_EQ(check(), 1);
  EXPECT_THAT(rules_, testing::ElementsAre("race", "barrier"));
}

TEST_F(PlayedSanitizer, WatchesTheWritesOfKernelsThatItDoesNotReport) {
  answer("initcheck", recorded("printed.initcheck"));
  EXPECT_EQ(check("another"), 0);
  EXPECT_THAT(readFile(folder_ / "memcheck.words"), HasSubstr("--kernel-name regex=another"));
  EXPECT_THAT(readFile(folder_ / "initcheck.words"), testing::Not(HasSubstr("--kernel-name")));
  EXPECT_EQ(check("show"), 1);
}

TEST_F(PlayedSanitizer, ACrashIsNoPass) {
  answer("memcheck", recorded("hostWrites.memcheck"));
  EXPECT_NE(check(), 0);
  EXPECT_EQ(runs(), "memcheck $(a b)\n");
}

TEST_F(PlayedSanitizer, ASanitizerThatDidNotAttachIsNoPass) {
  const auto errorWith = [this](const std::string& log) {
    answer("initcheck", log);
    return test::errorOf([this] { check(); });
  };
  EXPECT_THAT(errorWith(recorded("noCudaCall.memcheck")), HasSubstr("before its first CUDA call"));
  EXPECT_THAT(errorWith(""), HasSubstr("initcheck did not check the program"));
  EXPECT_THAT(errorWith("========= Error: Device not supported\n========= ERROR SUMMARY: 0 errors"),
              testing::AllOf(HasSubstr("Device not supported"), HasSubstr("--device virtual")));
}

}  // namespace
}  // namespace warpstep::check::gpu
