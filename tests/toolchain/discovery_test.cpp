#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/process.h"
#include "support/sandbox.h"
#include "toolchain/debuggers.h"
#include "toolchain/host_compiler.h"

namespace warpstep::toolchain {
namespace {

using test::errorOf;
using test::Sandbox;
using test::ScopedVariable;
using testing::HasSubstr;

std::string fakeGcc(int major) {
  return "#!/bin/sh\necho '#define __GNUC__ " + std::to_string(major) + "'\n";
}

TEST(Toolkit, DescribesTheInstalledOne) {
  const Sandbox box;
  const Toolkit toolkit = findToolkit();
  EXPECT_GE(toolkit.version, 11010);
  EXPECT_THAT(toolkit.architectures, testing::Contains(80));
  EXPECT_GE(toolkit.newestGcc, 10);
  EXPECT_TRUE(isFile(toolkit.includeFolders.at(0) / "cuda_runtime.h"));
  EXPECT_TRUE(accepts(toolkit, findHostCompiler(toolkit)));
  EXPECT_THAT(errorOf([&] { findToolkit(box.root()); }), HasSubstr("there is no working nvcc at"));
}

TEST(HostCompiler, IsTheNewestWithinTheLimit) {
  const Sandbox box({{"g++", fakeGcc(99)}, {"g++-8", fakeGcc(8)}, {"g++-7", fakeGcc(7)}});
  const ScopedVariable path("PATH", box.root());
  EXPECT_EQ(findHostCompiler({.version = 10020, .newestGcc = 8, .newestClang = 1}), box / "g++-8");
  EXPECT_THAT(
      errorOf([] { findHostCompiler({.version = 9000, .newestGcc = 6, .newestClang = 1}); }),
      testing::AllOf(HasSubstr("nvcc 9.0 accepts gcc up to version 6"), HasSubstr("(version 99)"),
                     HasSubstr("warpstep doctor --install")));
}

TEST(Debuggers, OneThatDoesNotStartIsPassedOverAndOneThatDoesIsAskedOnce) {
  const Sandbox box(
      {{"old/cuda-gdb", "#!/bin/sh\necho 'error while loading libtinfo.so.5' >&2; exit 127\n"},
       {"new/cuda-gdb", "#!/bin/sh\necho >>\"$0.asked\"; echo 'exec: x'; echo 'GNU gdb 14'\n"}});
  const ScopedVariable path("PATH", (box / "old").string() + ":" + (box / "new").string());
  EXPECT_EQ(findCudaDebugger(), box / "new/cuda-gdb");
  EXPECT_EQ(findCudaDebugger(), box / "new/cuda-gdb");
  EXPECT_EQ(readFile(box / "new/cuda-gdb.asked"), "\n");
}

TEST(Gpus, AreAskedOfTheDriverOnceForEachChoiceOfDevices) {
  const Sandbox box(test::Files{{"driver.c", R"(
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    int cuInit(unsigned flags) {
      const char* visible = getenv("CUDA_VISIBLE_DEVICES");
      fputs("init ", stderr);
      return !visible ? 0 : *visible ? 34 : 100;
    }
    int cuDriverGetVersion(int* version) { *version = 13000; return 0; }
    int cuDeviceGetCount(int* count) { *count = 2; return 0; }
    int cuDeviceGet(int* device, int index) { *device = index; return 0; }
    int cuDeviceGetName(char* name, int size, int device) { strcpy(name, device ? "B" : "A"); return 0; }
    int cuDeviceGetAttribute(int* value, int which, int device) { *value = which == 75 ? 8 : 6 * device; return 0; }
  )"}});
  const TemporaryFolder libraries;
  ASSERT_EQ(capture({.arguments = {findHostCompiler(findToolkit()), "-x", "c", "-shared", "-fPIC",
                                   box / "driver.c", "-o", libraries.path() / "libcuda.so.1"}})
                .errors,
            "");
  const auto survey = [&](const std::optional<std::string>& visible) {
    return capture({.arguments = {ownExecutable().replace_filename("print_gpus")},
                    .environment = {{"LD_LIBRARY_PATH", libraries.path()},
                                    {"CUDA_VISIBLE_DEVICES", visible}}})
        .errors;
  };
  EXPECT_EQ(survey(std::nullopt), "init 13000 A sm_80;B sm_86;");
  EXPECT_EQ(survey(std::nullopt), "13000 A sm_80;B sm_86;");
  EXPECT_EQ(survey(""), "init 13000 CUDA_VISIBLE_DEVICES='' leaves no GPU visible");
  EXPECT_EQ(survey("as a stub"), "init 0 no NVIDIA driver is installed");
}

}  // namespace
}  // namespace warpstep::toolchain
