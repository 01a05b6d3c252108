// From `run --capture` on the device under test to a replay on the virtual GPU.

#include <gmock/gmock.h>

#include "support/cases.h"
#include "support/commands.h"

namespace warpstep::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class Captures : public testing::Test {
 protected:
  Captured save(const std::string& launch, std::vector<std::string> what) const {
    what.insert(what.begin(), {"run", "--device", testDevice(), "--capture", launch, "-o", file});
    return runWarpstep(what);
  }

  static std::string debug(const fs::path& capture, const std::vector<std::string>& commands) {
    std::vector<std::string> arguments = {"debug", "--batch", capture};
    for (const std::string& command : commands) arguments.insert(arguments.end(), {"-ex", command});
    return runWarpstep(arguments).output;
  }

  TemporaryFolder folder;
  fs::path file = folder.path() / "it's a launch.wscap";
  fs::path tour = stagedCopy("debug/programs/tour.cu");
};

TEST_F(Captures, AReplayHasNoArgumentsAndNoHostThreads) {
  save("walk", {tour});
  EXPECT_THAT(debug(file, {"run 5", "run", "thread 1"}),
              AllOf(HasSubstr("no arguments to give"), HasSubstr("there is no thread 1")));
}

TEST_F(Captures, ALaterLaunchReplaysWithItsVariablesAndGoesBackFromItsEnd) {
  const Captured saved = save("walk:2", {tour});
  EXPECT_EQ(saved.output, "last 592\n");
  EXPECT_THAT(saved.errors, HasSubstr("saved launch 2 of walk"));
  EXPECT_THAT(runWarpstep({"run", file}).errors, HasSubstr("The results equal those on the"));

  EXPECT_THAT(
      debug(file, {"run", "print launches * 10 + round", "continue", "print out[255]",
                   "last-write launches", "continue", "continue"}),
      ContainsRegex("// FIRST(.|\n)* = 11\n.*last instruction(.|\n)*out\\[255\\] = 592\n(.|\n)*"
                    "thread \\(8,0,0\\) in walk(.|\n)*exited with status 0"));
}

TEST_F(Captures, TheLaunchThatFaultsIsFoundAndLeadsBackToItsCause) {
  const fs::path past = stagedCopy("debug/programs/past.cu");
  EXPECT_THAT(save("*:fault", {past, "--", "insist"}).errors,
              HasSubstr("saved launch 1 of insist"));
  EXPECT_THAT(
      debug(file, {"run", "continue", "cause"}),
      AllOf(HasSubstr("assertion:"), HasSubstr(" too."), ContainsRegex("\n> [^\n]*// ROOM")));
  EXPECT_EQ(runWarpstep({"run", file}).termination.exitCode, 1);
  const Captured checked = runWarpstep({"check", file});
  EXPECT_THAT(checked.errors, AllOf(HasSubstr("[assertion]"), HasSubstr("1 error in launch 1 of")));
  EXPECT_EQ(checked.termination.exitCode, 1);
}

TEST_F(Captures, AKernelInALibraryThatPythonLoadsIsSaved) {
  std::vector<std::string> command = pythonScaling(64);
  command.insert(command.begin(), {"--exec", "--"});
  EXPECT_THAT(save("*", command).errors, HasSubstr("saved launch 1 of"));
  EXPECT_THAT(runWarpstep({"run", file}).errors, HasSubstr("The results equal those on the"));
}

// Both are from an H100 with CUDA 13.0: tiled-matmul at side 64, and tour.cu's second launch.
TEST_F(Captures, ThoseOfACardReplayToTheSameResults) {
  const fs::path matmul = testFile("captures/fixtures/tiled-matmul-h100.wscap");
  const fs::path walk = testFile("captures/fixtures/tour-h100.wscap");
  for (const fs::path& fixture : {matmul, walk}) {
    EXPECT_THAT(runWarpstep({"run", fixture}).errors,
                HasSubstr("equal those on the NVIDIA H100 80GB HBM3, in 3 of 3"));
    EXPECT_THAT(runWarpstep({"check", fixture}).errors, HasSubstr("no errors in launch"));
  }
  int product = 0;
  for (int k = 0; k < 64; ++k) product += (64 + k) % 7 * ((k * 64 + 6) % 5);
  EXPECT_THAT(debug(matmul, {"run", "continue", "last-write product.data[64 + 6]"}),
              AllOf(HasSubstr("New value = " + std::to_string(product) + "\n"),
                    HasSubstr("thread (6,1,0) in"), HasSubstr("// BREAK")));
}

// Of `sample` in textures.cu's scenario `arrays`, with the virtual GPU's texture object.
TEST_F(Captures, OneOfVersion1WithATextureReplaysToTheSameResults) {
  EXPECT_THAT(runWarpstep({"run", testFile("captures/fixtures/texture-virtual.wscap")}).errors,
              HasSubstr("equal those on the virtual GPU"));
}

TEST_F(Captures, WhatGoesWrongIsExplainedAndNoFileIsLost) {
  const Captured missed = save("run", {tour});
  EXPECT_EQ(missed.termination.exitCode, 125);
  EXPECT_THAT(missed.errors, HasSubstr("no kernel `run` was launched\nThese were: walk."));
  EXPECT_THAT(save("walk:3", {tour}).errors, HasSubstr("launched 2 times only"));
  EXPECT_FALSE(fs::exists(file));

  writeFile(file, "WSCAP\r\n");
  EXPECT_THAT(runWarpstep({"debug", file}).errors, HasSubstr("is damaged: it is cut short"));
  file = folder.path() / "mine.cu";
  writeFile(file, "mine");
  EXPECT_THAT(save("walk", {tour}).errors, HasSubstr("exists, and is not a capture"));
  EXPECT_EQ(readFile(file), "mine");
}

}  // namespace
}  // namespace warpstep::test
