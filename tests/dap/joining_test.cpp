// Core dumps, running processes and cuda-gdbserver's, as an editor opens them.

#include <gmock/gmock.h>

#include "support/joined_programs.h"
#include "test_client.h"

namespace warpstep::test {
namespace {

using testing::HasSubstr;

TEST(CoreDumps, OpenAtTheFaultAndCannotRun) {
  const TemporaryFolder folder;
  const fs::path source = testFile("debug/programs/crash.cu");
  TestClient client;
  client.start({{"coreFile", unpackedCore("fault.core.xz", folder).string()},
                {"cwd", source.parent_path().string()}});
  EXPECT_EQ(client.awaitStop()["reason"], "exception");
  EXPECT_EQ(client.frame()["line"], lineOf(source, "FAULT"));
  const Json thread{{"threadId", client.threadId()}};
  EXPECT_THAT(client.request("exceptionInfo", thread).dump(), HasSubstr("Warp Illegal Address"));
  EXPECT_FALSE(client.scope("Registers").empty());
  client.step("continue");
  EXPECT_THAT(client.output("important"), HasSubstr("a core dump cannot run"));
  EXPECT_EQ(client.frame()["line"], lineOf(source, "FAULT"));
}

class RunningPrograms : public testing::Test {
 protected:
  void SetUp() override {
    if (testDevice() == "virtual") GTEST_SKIP() << "only a real GPU's programs can be joined";
  }

  static void attach(TestClient& client, const EndlessProgram& program, const Json& arguments) {
    client.initialize();
    client.request("attach", arguments);
    client.setBreakpoints(program.source(), {breakpointAt(program.source(), "MARK")});
    client.request("configurationDone");
    client.awaitStop();
  }
};

TEST_F(RunningPrograms, AreAttachedToAsThePickerAsksAndLeftRunning) {
  EndlessProgram program;
  TestClient client;
  attach(client, program, {{"processId", std::to_string(program.start())}});
  // The thread may stand in the toolkit's __nanosleep.
  const Json stack = client.request("stackTrace", {{"threadId", client.threadId()}});
  const Json kernel = stack["stackFrames"].items().back();
  EXPECT_EQ(kernel["line"], lineOf(program.source(), "WAIT"));
  client.request("evaluate", {{"expression", "*go = 1"}, {"frameId", kernel["id"]}});
  client.step("continue");
  EXPECT_EQ(client.evaluate("round"), "1");
  client.request("disconnect");
  EXPECT_TRUE(program.succeeds());
}

TEST_F(RunningPrograms, AreDebuggedThroughCudaGdbserver) {
  EndlessProgram program;
  TestClient client;
  attach(client, program, {{"program", program.source().string()}, {"target", program.serve()}});
  EXPECT_EQ(client.frame()["line"], lineOf(program.source(), "MARK"));
  client.step("continue");
  EXPECT_EQ(client.evaluate("round"), "2");
}

}  // namespace
}  // namespace warpstep::test
