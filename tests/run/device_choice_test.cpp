#include "run/device_choice.h"

#include <gmock/gmock.h>

#include "run/device_fit.h"

namespace warpstep::run {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const toolchain::Gpu kCard{.name = "RTX 3060", .architecture = 86};

ptx::ExecutableInfo programWith(std::set<int> machineCode, std::set<int> ptx, int ptxVersion = 90) {
  return {.units = {{ptx, machineCode, ptxVersion}},
          .ptxArchitectures = std::move(ptx),
          .machineArchitectures = std::move(machineCode),
          .dynamic = true,
          .runtime = ptx::RuntimeLinkage::Static,
          .cudaVersion = 13000};
}

std::string words(const std::optional<Error>& obstacle) {
  return obstacle ? describe(*obstacle) : "";
}

TEST(DeviceRequest, ReadsTheFourForms) {
  EXPECT_EQ(DeviceRequest::parse("auto").kind, DeviceRequest::Kind::Auto);
  EXPECT_EQ(DeviceRequest::parse("virtual").kind, DeviceRequest::Kind::Virtual);
  EXPECT_EQ(DeviceRequest::parse("gpu").gpuIndex, -1);
  EXPECT_EQ(DeviceRequest::parse("gpu:3").gpuIndex, 3);
  for (const char* wrong : {"", "cpu", "gpu:", "gpu:-1", "gpu:1x", "gpu:99999999999"}) {
    EXPECT_THROW(DeviceRequest::parse(wrong), Error) << wrong;
  }
}

TEST(DeviceFit, ACardRunsItsOwnGenerationOrOlderPtx) {
  EXPECT_EQ(words(obstacleOnGpu(programWith({80}, {}), kCard, 13000)), "");
  EXPECT_EQ(words(obstacleOnGpu(programWith({75}, {75}), kCard, 13000)), "");
  EXPECT_THAT(words(obstacleOnGpu(programWith({75, 89}, {89}), kCard, 13000)),
              AllOf(HasSubstr("sm_75, sm_89, compute_89"), HasSubstr("-arch=sm_86")));
}

TEST(DeviceFit, AnOldDriverIsNamedWithBothVersions) {
  EXPECT_THAT(words(obstacleOnGpu(programWith({86}, {86}), kCard, 12040)),
              AllOf(HasSubstr("CUDA 13.0"), HasSubstr("only 12.4")));
  EXPECT_EQ(words(obstacleOnGpu(programWith({86}, {86}, 92), kCard, 13000)), "");
  EXPECT_THAT(words(obstacleOnGpu(programWith({75}, {75}, 92), kCard, 13000)),
              HasSubstr("CUDA 13.2 while the driver supports 13.0"));
}

TEST(DeviceFit, TheVirtualGpuSaysHowToRebuild) {
  ptx::ExecutableInfo program = programWith({80}, {80});
  EXPECT_EQ(words(obstacleOnVirtualGpu(program)), "");
  EXPECT_THAT(words(obstacleOnVirtualGpu(programWith({80}, {}))), HasSubstr("code=compute_80"));
  program.stripped = true;
  EXPECT_THAT(words(obstacleOnVirtualGpu(program)), HasSubstr("without -s"));
  program.runtime = ptx::RuntimeLinkage::Shared;
  EXPECT_EQ(words(obstacleOnVirtualGpu(program)), "");
  program.driverCalls = {"cuModuleLoad"};
  EXPECT_THAT(words(obstacleOnVirtualGpu(program)), HasSubstr("cuModuleLoad"));
}

}  // namespace
}  // namespace warpstep::run
