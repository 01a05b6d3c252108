#include "clangd/translation.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "clangd/installation.h"
#include "support/sandbox.h"

namespace warpstep::clangd {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Invocation translated(const std::string& command, const std::string& file = "a.cu",
                      int version = 22) {
  return translate({"/p/" + file, "/p/build", splitShellWords(command)}, toolchain::findToolkit(),
                   version);
}

TEST(Translation, KeepsWhatChangesTheMeaning) {
  const test::Sandbox sandbox;
  const Invocation invocation = translated(
      "ccache nvcc -I../a,/b -DA=1,B -D 'C=\"x, y\"' --std c++20 "
      "-Xcompiler=-Wall,-Werror,-DD,-mavx2 "
      "-Xptxas -v -Werror all-warnings -G -dc -arch=sm_90a -o a.o ../a.cu");
  EXPECT_THAT(
      join(invocation.host, " "),
      AllOf(HasSubstr(
                "-mavx2 -I /p/a -I /b -D A=1 -D B -D C=\"x, y\" -std=c++20 -Wall -D D -isystem"),
            HasSubstr("=sm_90a "), HasSubstr("-fgpu-rdc"), Not(HasSubstr("a.o"))));
  EXPECT_THAT(join(invocation.device, " "), AllOf(HasSubstr("device-only"), Not(HasSubstr("avx"))));
}

TEST(Translation, TakesTheNearestArchitectureThatClangKnows) {
  const test::Sandbox sandbox;
  EXPECT_THAT(translated("nvcc -arch=sm_110f", "a.cu", 20).host,
              testing::Contains("--cuda-gpu-arch=sm_101"));
  EXPECT_THAT(translated("nvcc -arch=native").host, testing::Contains("--cuda-gpu-arch=sm_80"));
  EXPECT_THAT(translated("clang++ --cuda-gpu-arch=sm_89").host,
              testing::Contains("--cuda-gpu-arch=sm_89"));
}

TEST(Translation, ReadsHostFilesAsCOrCpp) {
  const test::Sandbox sandbox;
  EXPECT_THAT(translated("g++ -fconcepts-diagnostics-depth=3", "a.cpp").device, testing::IsEmpty());
  EXPECT_THAT(join(translated("nvcc -std=c++17", "a.c").host, " "),
              AllOf(HasSubstr("-xc "), Not(HasSubstr("-std"))));
}

TEST(Installation, TriesAClangdOnAToolkitThatItWasNotTestedWith) {
  const test::Sandbox sandbox(
      test::Files{{"include/cuda_runtime.h", ""}, {"include/cuda.h", ""}, {"bin/nvcc", ""}});
  toolchain::Toolkit toolkit = toolchain::findToolkit();
  toolkit.version = 14000;
  EXPECT_EQ(test::errorOf([&] { requireSupport(findClangd(), toolkit); }), "no error");
  toolkit = {sandbox / "bin/nvcc", sandbox.root(), 14000};
  EXPECT_THAT(test::errorOf([&] { requireSupport(findClangd(), toolkit); }),
              HasSubstr("too old to read CUDA 14.0's headers"));
}

}  // namespace
}  // namespace warpstep::clangd
