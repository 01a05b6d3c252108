// Features that need both the kernel's side and the runtime's, as `run` and `check` meet them.

#include "running.h"

namespace warpstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

fs::path compiled(const std::string& name, const std::vector<std::string>& flags) {
  return compileWithNvcc(testFile("run/programs") / name, flags);
}

fs::path hopper() {
  return compiled("hopper.cu", {"-std=c++17", "-g", "-G", "-arch=compute_90"});
}

fs::path children() {
  return compiled("children.cu", {"-std=c++17", "-g", "-G", "-arch=sm_75", "-rdc=true"});
}

void expectRightAndBlameless(const fs::path& program, const std::string& scenario) {
  EXPECT_TRUE(printsOnly(runOnDevice(program, {scenario}), "done\n")) << scenario;
  const Captured checked = runWarpstep({"check", "--device", "virtual", program, "--", scenario});
  EXPECT_EQ(checked.termination.status(), 0) << scenario << checked.errors;
  EXPECT_THAT(checked.output, HasSubstr("done\n")) << scenario;
}

TEST(Clusters, BlocksMeetAndShareMemory) {
  expectRightAndBlameless(hopper(), "clusters");
}

TEST(LaunchErrors, OfClustersAndInKernelsAreThoseOfARealGpu) {
  const fs::path program = compiled("launch_errors.cu", {"-arch=sm_90", "-rdc=true"});
  EXPECT_EQ(runOnDevice(program).output, readFile(testFile("run/programs/launch_errors.txt")));
}

TEST(Clusters, RunToTheirEndUnderTheDebugger) {
  const Captured run =
      runWarpstep({"debug", "--device", "virtual", "--batch", "-ex", "break passRound", "-ex",
                   "run", "-ex", "delete", "-ex", "continue", hopper(), "--", "clusters"});
  EXPECT_THAT(run.output, AllOf(HasSubstr("in passRound"), HasSubstr("done\n"))) << run.errors;
}

TEST(Clusters, KeepTheirSizeInACapture) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "bins.wscap";
  runWarpstep({"run", "--device", "virtual", "--capture", "countInBins:3", "-o", file, hopper(),
               "--", "clusters"});
  EXPECT_THAT(runWarpstep({"run", file}).errors, HasSubstr("The results equal"));
}

TEST(Clusters, TheMemoryOfAnEndedBlockIsAFault) {
  EXPECT_THAT(runVirtual(hopper(), {"endedBlock"}).errors,
              AllOf(HasSubstr(placeOf("run/programs/hopper.cu", "TOO LATE")),
                    HasSubstr("has ended"), HasSubstr("cluster.sync()")));
}

TEST(RareInstructions, WideAtomicsAllocaAndConstantAddresses) {
  expectRightAndBlameless(hopper(), "rareInstructions");
}

TEST(ChildWork, RunsInTheOrderOfStreamsAndTails) {
  expectRightAndBlameless(children(), "launches");
}

TEST(ChildWork, TheDeviceRuntimeDoesNotChooseTheArchitecture) {
  EXPECT_TRUE(printsOnly(runVirtual(children(), {"capability"}), "7.5\ndone\n"));
}

TEST(ChildWork, AFillWritesTheGivenByte) {
  EXPECT_TRUE(printsOnly(runVirtual(children(), {"fill"}), "done\n"));
}

TEST(ChildWork, AFailedLaunchIsTheThreadsErrorAndIsTold) {
  const Captured run = runVirtual(children(), {"badLaunch"});
  EXPECT_EQ(run.output, "cudaSuccess\ncudaErrorInvalidConfiguration\ndone\n");
  EXPECT_THAT(run.errors, AllOf(HasSubstr("the launch of append from the kernel launchTooLarge"),
                                HasSubstr("2000 threads")));
}

TEST(ChildWork, AChildsFaultIsTheLaunchs) {
  const Captured run = runVirtual(children(), {"badChild"});
  EXPECT_EQ(run.output, "done\n");
  EXPECT_THAT(run.errors, HasSubstr(placeOf("run/programs/children.cu", "APPEND")));
}

TEST(Graphs, KernelsSteerLoopsAndBranches) {
  expectRightAndBlameless(children(), "conditions");
}

TEST(Libraries, ThrustCubAndCurandGiveWhatTheHostComputes) {
  const fs::path program =
      compiled("algorithms.cu", {"-std=c++17", "-lineinfo", "-arch=compute_80", "-lcurand"});
  for (const char* scenario : {"thrust", "cub", "curand"}) {
    expectRightAndBlameless(program, scenario);
  }
}

}  // namespace
}  // namespace warpstep::test
