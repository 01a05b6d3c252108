#include "running.h"

namespace warpstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Scenario : public testing::TestWithParam<const char*> {};

TEST_P(Scenario, ChecksItself) {
  EXPECT_TRUE(printsOnly(runOnDevice(builtProgram("runtime_api.cu"), {GetParam()}), "done\n"));
}

INSTANTIATE_TEST_SUITE_P(RuntimeApi, Scenario,
                         testing::Values("copies", "volumes", "symbols", "hostMemory", "launches",
                                         "properties", "streams", "callbacks", "pools", "capture",
                                         "graphs", "graphQueries", "graphDrawing", "otherCopies",
                                         "threads"),
                         [](const auto& info) { return info.param; });

TEST(RuntimeApi, SharedRuntimeRelocatableCodeAndPerThreadStreams) {
  const fs::path program =
      builtProgram("runtime_api.cu",
                   {"-cudart=shared", "-rdc=true", "-default-stream=per-thread", "-Xlinker=-s"});
  for (const char* scenario : {"copies", "symbols", "launches", "properties", "threads"}) {
    EXPECT_TRUE(printsOnly(runOnDevice(program, {scenario}), "done\n")) << scenario;
  }
}

TEST(RuntimeApi, KernelsPrintAtSynchronisation) {
  EXPECT_TRUE(printsOnly(runVirtual(builtProgram("runtime_api.cu"), {"printing"}),
                         "before\nlaunched\nkernel 1\nbetween\nkernel 2\ndone\n"));
}

TEST(RuntimeApi, ErrorCodesAreThoseOfARealGpu) {
  const Captured run = runOnDevice(builtProgram("error_codes.cu"));
  EXPECT_EQ(run.output, readFile(testFile("run/programs/error_codes.txt")));
  EXPECT_THAT(run.errors,
              HasSubstr("block: [0,0,0], thread: [0,0,0] Assertion `value == 1` failed."));
}

TEST(RuntimeApi, PresentsTheProgramsArchitectureOrTheOneAskedFor) {
  const fs::path program = builtProgram("runtime_api.cu");
  EXPECT_TRUE(printsOnly(runVirtual(program, {"architecture"}), "sm_75\ndone\n"));
  EXPECT_TRUE(printsOnly(runWarpstep({"run", "--arch", "sm_90", program, "--", "architecture"}),
                         "sm_90\ndone\n"));
  EXPECT_THAT(runWarpstep({"run", "--arch", "sm_70", program, "--", "symbols"}).output,
              HasSubstr("cudaErrorNoKernelImageForDevice"));
}

TEST(RuntimeApi, TexturesAndSurfaces) {
  for (const char* scenario : {"memory", "arrays", "mipmaps"}) {
    EXPECT_TRUE(printsOnly(runOnDevice(builtProgram("textures.cu"), {scenario}), "done\n"))
        << scenario;
  }
}

TEST(RuntimeApi, SeamlessCubeMapsAreRefusedByName) {
  const Captured run = runVirtual(builtProgram("textures.cu"), {"seamless"});
  EXPECT_EQ(run.output, "a plane has no seams\n");
  EXPECT_THAT(run.errors, HasSubstr("does not implement seamless cube maps"));
  EXPECT_EQ(run.termination.status(), 125);
}

TEST(Blas, ProductsAndVectors) {
  for (const char* scenario : {"products", "vectors"}) {
    const Captured run = runOnDevice(builtProgram("blas.cu", {"-lcublas"}), {scenario});
    EXPECT_TRUE(run.termination.succeeded()) << run.output << run.errors;
    EXPECT_THAT(run.output, testing::EndsWith("done\n"));
  }
}

TEST(Blas, OtherFunctionsAreRefusedByName) {
  const Captured run = runVirtual(builtProgram("blas.cu", {"-lcublas"}), {"triangular"});
  EXPECT_EQ(run.termination.status(), 125);
  EXPECT_THAT(run.errors, AllOf(HasSubstr("does not implement cublasStrsv"),
                                HasSubstr(placeOf("run/programs/blas.cu", "TRIANGULAR"))));
}

}  // namespace
}  // namespace warpstep::test
