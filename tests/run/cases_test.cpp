// `warpstep run` from the sources of tests/cases.

#include "running.h"

namespace warpstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class LineEnds : public testing::TestWithParam<bool> {
 protected:
  static fs::path staged(const std::string& name) {
    return stagedCopy("cases/" + name, GetParam());
  }
};

TEST_P(LineEnds, FiveElements) {
  EXPECT_TRUE(printsOnly(runOnDevice(staged("five-elements") / "add.cu"), "11 22 33 44 55 \n"));
}

TEST_P(LineEnds, LegacyCmake) {
  EXPECT_TRUE(printsOnly(runOnDevice(staged("legacy-cmake")), "wrong elements: 0\n"));
}

TEST_P(LineEnds, TiledMatmul) {
  EXPECT_TRUE(
      printsOnly(runOnDevice(staged("tiled-matmul"), {"256"}), "cudaSuccess checksum 603941395\n"));
}

TEST_P(LineEnds, LostAllocationIsReportedOnItsLine) {
  const Captured run = runVirtual(staged("lost-allocation"));
  EXPECT_EQ(run.termination.status(), 1);
  EXPECT_THAT(
      run.errors,
      AllOf(HasSubstr("Ada's work"),
            HasSubstr(placeOf("cases/lost-allocation/repeat.cu", "FAULT") + "error"),
            HasSubstr("null pointer"), HasSubstr("// FAULT\n"), HasSubstr("launched here")));
}

INSTANTIATE_TEST_SUITE_P(Run, LineEnds, testing::Bool(),
                         [](const auto& info) { return info.param ? "Crlf" : "Lf"; });

TEST(Run, ReleaseBuildAtFullSize) {
  const Captured run = runWarpstep({"run", "--device", testDevice(), "--release",
                                    stagedCopy("cases/tiled-matmul"), "--", "1024"});
  EXPECT_TRUE(printsOnly(run, "cudaSuccess checksum 38654564635\n"));
}

TEST(Run, SilentLaunchNamesTheLimit) {
  const Captured run = runVirtual(stagedCopy("cases/faults/silent-launch.cu"));
  EXPECT_EQ(run.termination.status(), 1);
  EXPECT_EQ(run.output, "0\n");
  EXPECT_THAT(run.errors, AllOf(HasSubstr(placeOf("cases/faults/silent-launch.cu", "FAULT") +
                                          "error: the launch of mark failed"),
                                HasSubstr("4096 threads, but the limit is 1024 [api-error]")));
}

TEST(Run, HostAccessToDeviceMemoryIsExplained) {
  const fs::path source = "cases/faults/device-pointer-on-host.cu";
  const Captured run = runVirtual(stagedCopy(source));
  EXPECT_EQ(run.termination.status(), 128 + SIGSEGV);
  EXPECT_THAT(
      run.errors,
      AllOf(HasSubstr(placeOf(source, "FAULT") + "error: the host reads byte 2800 of 4096 bytes"),
            HasSubstr(placeOf(source, "CAUSE") + "note: allocated here"), HasSubstr("SIGSEGV")));
}

TEST(Run, AutoSaysWhyItTakesTheVirtualGpu) {
  Command command = warpstepCommand({"run", builtProgram("runtime_api.cu"), "--", "pools"});
  command.environment["CUDA_VISIBLE_DEVICES"] = "";
  const Captured run = capture(command);
  EXPECT_EQ(run.output, "done\n");
  EXPECT_THAT(run.errors, testing::MatchesRegex("warpstep: using the virtual GPU: [^\n]+\n"));
}

TEST(Run, WrongUsage) {
  for (const std::vector<std::string>& words :
       std::vector<std::vector<std::string>>{{"run", "--device", "cpu"},
                                             {"run", "--arch", "90"},
                                             {"run", "--arch", "sm_90", "--device", "gpu"},
                                             {"run", "--exec"}}) {
    EXPECT_EQ(runWarpstep(words).termination.status(), 2) << words.back();
  }
}

}  // namespace
}  // namespace warpstep::test
