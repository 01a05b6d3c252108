#include <gtest/gtest.h>

#include "test_gpu.h"
#include "vgpu/memory/texture_descriptor.h"

namespace warpstep::vgpu {
namespace {

class Language : public testing::TestWithParam<Build> {};

void expectChecksPass(TestGpu& gpu, const char* kernel, uint32_t threads) {
  for (const VectorUnit vectors : availableVectorUnits()) {
    for (const bool isDebugged : {false, true}) {
      LaunchRequest request = gpu.request(kernel, 3, threads, {gpu.zeros<int>(1024), 0});
      request.dynamicSharedBytes = 320;
      request.isCooperative = true;
      request.vectors = vectors;
      ASSERT_EQ(faultText(runToEnd(request, isDebugged)), "")
          << "vector unit " << static_cast<int>(vectors) << ", debugged " << isDebugged;
    }
  }
}

TEST_P(Language, KernelsPassTheirOwnChecksOnEveryVectorUnitAndSchedule) {
  TestGpu gpu("language.cu", GetParam());
  for (const char* kernel : {"integers", "mathematics", "calls", "spaces", "barriers", "warps",
                             "reconvergence", "atomics", "locks", "backwards", "clocks"}) {
    expectChecksPass(gpu, kernel, 80);
  }
}

TEST_P(Language, TheToolkitsLibrariesWork) {
  TestGpu gpu("libraries.cu", GetParam());
  for (const char* kernel : {"groups", "blockAlgorithms", "asynchronous", "halves", "tensors"}) {
    expectChecksPass(gpu, kernel, 64);
  }

  const auto objectOf = [&](const TextureDescriptor& texture) {
    const uint64_t handle = gpu.memory.allocate(sizeof texture, AllocationKind::Constant).value();
    gpu.memory.write(handle, std::as_bytes(std::span(&texture, 1)));
    return handle;
  };
  const uint64_t plane = objectOf({.address = gpu.upload<float>({0, 1, 2, 3, 10, 11, 12, 13}),
                                   .rowPitch = 16,
                                   .width = 4,
                                   .height = 2,
                                   .addressModes = {AddressMode::Border, AddressMode::Border},
                                   .filter = FilterMode::Linear,
                                   .borderColour = {-1}});
  const uint64_t bytes = objectOf({.address = gpu.upload<uint8_t>({0, 51, 255}),
                                   .width = 3,
                                   .channelBytes = 1,
                                   .kind = ChannelKind::Unsigned,
                                   .isLinearMemory = true,
                                   .hasNormalisedCoordinates = true,
                                   .readsNormalised = true});
  EXPECT_EQ(faultText(runToEnd(gpu.request("textures", 1, 1, {plane, bytes}))), "");
  EXPECT_EQ(runToEnd(gpu.request("textures", 1, 1, {0, 0})).value().kind,
            FaultKind::InvalidPointer);
}

TEST_P(Language, PrintsInTheOrderOfThreads) {
  TestGpu gpu("language.cu", GetParam());
  ASSERT_EQ(faultText(runToEnd(gpu.request("print", 50, 64, {}))), "");
  std::string expected;
  for (int block = 0; block < 50; ++block) {
    for (const char* thread : {".1", ".41"}) {
      expected += std::to_string(block) + thread + "  3.01|ab  |z 0x10000000000  -7 %\n";
    }
  }
  EXPECT_EQ(gpu.output, expected);
}

INSTANTIATE_TEST_SUITE_P(Builds, Language, testing::Values(Build::Debug, Build::Optimised));

TEST(Linking, ModulesShareWhatIsVisibleAndKeepWhatIsInternal) {
  TestGpu gpu({moduleOf(R"(
    .extern .func (.param .b32 r) get();
    .extern .global .u32 shared;
    .global .u32 own = 1;
    .weak .global .u32 chosen = 1000;
    .visible .entry sum(.param .u64 out) {
      .reg .b32 %r<4>; .reg .b64 %rd; .param .b32 r;
      call (r), get; ld.param.b32 %r0, [r];
      ld.global.u32 %r1, [shared]; ld.global.u32 %r2, [own]; ld.global.u32 %r3, [chosen];
      ld.param.u64 %rd, [out]; st.global.v4.u32 [%rd], {%r0, %r1, %r2, %r3};
    })"),
               moduleOf(R"(
    .visible .global .u32 shared = 20;
    .visible .global .u32 chosen = 4;
    .global .u32 own = 300;
    .visible .func (.param .b32 r) get() { .reg .b32 %r; ld.global.u32 %r, [own]; st.param.b32 [r], %r; }
  )")});
  const uint64_t out = gpu.zeros<int>(4);
  ASSERT_EQ(faultText(runToEnd(gpu.request("sum", 1, 1, {out}))), "");
  EXPECT_EQ(gpu.download<int>(out), (std::vector{300, 20, 1, 4}));
}

}  // namespace
}  // namespace warpstep::vgpu
