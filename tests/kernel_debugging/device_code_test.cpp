#include "debug/device_code.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "programs.h"

namespace warpstep::debug {
namespace {

class DeviceCodeTest : public testing::Test {
 protected:
  DeviceCodeTest() { code.add(flow.module); }

  std::string resolve(const Place& place) {
    const std::optional<SourceLine> line = code.resolve(place);
    return line ? flow.markerOf(*line) : "nothing";
  }

  test::CompiledProgram flow{"flow.cu"};
  DeviceCode code;
};

TEST_F(DeviceCodeTest, LinesMoveToCodeWithinTheirFunction) {
  for (const auto& [wanted, expected] : {std::pair{"BODY", "BODY"},
                                         {"FILL_SIGNATURE", "FILL"},
                                         {"FILL_COMMENT", "FILL"},
                                         {"AT_SIGNATURE", "AT"},
                                         {"TWICE", "TWICE"},
                                         {"FOUR", "FOUR"},
                                         {"LOOPS_END", "LOOPS_END"},
                                         {"BETWEEN", "nothing"},
                                         {"HOST", "nothing"}}) {
    EXPECT_EQ(resolve({flow.at(wanted)}), expected) << wanted;
  }
  EXPECT_EQ(resolve({flow.at("CLAMP_COMMENT", "helpers.cuh")}), "CLAMP");
  EXPECT_EQ(resolve({flow.at("CLAMP_END", "helpers.cuh")}), "CLAMP");
  EXPECT_EQ(resolve({{flow.source, 100'000}}), "nothing");
  EXPECT_EQ(resolve({{flow.source, -1}}), "nothing");
}

TEST_F(DeviceCodeTest, NamesMatchAsInGdb) {
  for (const auto& [name, expected] : {std::pair{"fill", "FILL"},
                                       {"fill<float>", "FILL"},
                                       {"fill<char>", "nothing"},
                                       {"at", "AT"},
                                       {"Matrix::at", "AT"},
                                       {"Matrix<float>::at", "AT"},
                                       {"factorial", "FACTORIAL"},
                                       {"maths::factorial(int)", "FACTORIAL"},
                                       {"torial", "nothing"},
                                       {"twice", "TWICE"},
                                       {"fourTimes", "FOUR"},
                                       {"_Z5loopsPi", "LOOPS"},
                                       {"atomicAdd", "nothing"},
                                       {"hostOnly", "nothing"}}) {
    EXPECT_EQ(resolve({.function = name}), expected) << name;
  }
}

TEST_F(DeviceCodeTest, FilesMatchByTailLinkAndMap) {
  const int line = flow.at("BODY").line;
  const TemporaryFolder folder;
  fs::create_directory_symlink(flow.source.parent_path(), folder.path() / "link");
  EXPECT_EQ(resolve({{"flow.cu", line}}), "BODY");
  EXPECT_EQ(resolve({{"low.cu", line}}), "nothing");
  EXPECT_EQ(resolve({{folder.path() / "link/./flow.cu", line}}), "BODY");

  const fs::path moved = resolvePath(folder.path()) / "moved";
  DeviceCode mapped({{flow.source.parent_path(), moved}});
  mapped.add(flow.module);
  EXPECT_EQ(mapped.resolve({{moved / "flow.cu", line}}), (SourceLine{moved / "flow.cu", line}));
}

TEST_F(DeviceCodeTest, KnowsKernelsOnceEach) {
  code.add(std::make_shared<ptx::Module>(std::string(flow.module->text())));
  const std::vector<DeviceCode::Kernel> kernels = code.kernels();
  ASSERT_EQ(std::ranges::count(kernels, "fill<float>", &DeviceCode::Kernel::name), 1);
  const auto fill = std::ranges::find(kernels, "fill<float>", &DeviceCode::Kernel::name);
  EXPECT_EQ(fill->symbol, "_Z4fillIfEvPT_i");
  EXPECT_EQ(fill->firstLine, flow.at("FILL"));
  EXPECT_TRUE(code.isKernel("loops"));
  EXPECT_TRUE(code.isKernel("void fill<float>(float*, int)"));
  EXPECT_FALSE(code.isKernel("maths::factorial"));
  EXPECT_FALSE(code.isKernel("other::loops"));
  EXPECT_TRUE(code.hasDebugInfo());
}

TEST_F(DeviceCodeTest, TellsTheUsersFilesFromLibraries) {
  std::vector<fs::path> users = code.files();
  EXPECT_GT(users.size(), 4);
  std::erase_if(users, [&](const fs::path& file) { return !code.isUserFile(file); });
  EXPECT_EQ(users, (std::vector{flow.source, flow.source.parent_path() / "helpers.cuh"}));

  const TemporaryFolder folder;
  for (const char* file : {"kit/crt/host_defines.h", "kit/deep/down.h", "cuda/include/mine.h"}) {
    writeFile(folder.path() / file, "");
  }
  EXPECT_FALSE(code.isUserFile(folder.path() / "kit/deep/down.h"));
  EXPECT_TRUE(code.isUserFile(folder.path() / "cuda/include/mine.h"));
  EXPECT_FALSE(code.isUserFile("/usr/include/c++/12/cmath"));
  EXPECT_FALSE(code.isUserFile("/elsewhere/targets/x86_64-linux/include/cuda_fp16.hpp"));
  EXPECT_FALSE(code.isUserFile("/tmp/tmpxft_0001-6_add.cudafe1.stub.c"));
}

TEST_F(DeviceCodeTest, KnowsWhichLinesRunOnce) {
  for (const char* marker : {"LOOPS", "STORE", "CALL", "EVEN"}) {
    EXPECT_TRUE(code.runsOncePerThread(flow.at(marker))) << marker;
  }
  for (const char* marker : {"BODY", "FOR", "AT", "TWICE", "WHILE", "HOST"}) {
    EXPECT_FALSE(code.runsOncePerThread(flow.at(marker))) << marker;
  }
}

TEST(DeviceCode, ListsTheUsersVariables) {
  DeviceCode code;
  code.add(test::CompiledProgram("values.cu").module);
  EXPECT_EQ(code.variableNames(), (std::vector<std::string>{"launches", "table", "managedCount",
                                                            "hiddenScale", "physics::gravity"}));
}

TEST(DeviceCode, OptimisedCodeHasLinesButNoDebugInfo) {
  const test::CompiledProgram flow("flow.cu", {"-lineinfo"});
  DeviceCode code;
  code.add(flow.module);
  EXPECT_FALSE(code.hasDebugInfo());
  EXPECT_EQ(code.resolve({flow.at("JOINED")}), flow.at("JOINED"));
  EXPECT_EQ(code.resolve({.function = "at"}), flow.at("AT"));
}

}  // namespace
}  // namespace warpstep::debug
