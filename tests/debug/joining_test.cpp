// Programs that warpstep did not start: core dumps, running processes and cuda-gdbserver's.

#include <unistd.h>

#include "base/text.h"
#include "session.h"
#include "support/joined_programs.h"

namespace warpstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// The card itself names that warp's first lane.
auto blamesTheOneThread() {
  return AllOf(HasSubstr("`table` is null"), HasSubstr("block (1,0,0) thread (5,0,0) in valueAt"));
}

TEST(Faults, StopInTheLaneThatHasTheBadPointer) {
  Session debug("debug/programs/crash.cu");
  debug("run");
  EXPECT_THAT(debug("continue"), blamesTheOneThread());
}

TEST(Faults, StopInTheLaneThatHasTheWildIndex) {
  Session debug("debug/programs/scatter.cu");
  debug("run");
  EXPECT_THAT(debug("continue"), AllOf(HasSubstr("out[536870912]"),
                                       HasSubstr("block (1,0,0) thread (61,0,0) in scatter")));
}

class CoreDumps : public testing::Test {
 protected:
  Session open(const std::string& name) {
    return {testFile("debug/programs"), "crash.cu", {"--core", unpackedCore(name, folder_)}};
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(CoreDumps, ShowTheFaultAndEveryResidentThread) {
  Session debug = open("fault.core.xz");
  EXPECT_THAT(debug.opening(),
              AllOf(HasSubstr("Warp Illegal Address"), HasSubstr(debug.at("FAULT"))));
  EXPECT_THAT(debug("backtrace"), AllOf(HasSubstr("#1  gather ("), HasSubstr(debug.at("CALL"))));
  EXPECT_THAT(debug("disassemble"), testing::ContainsRegex(" LD[^\n]*\n=> 0x"));
  EXPECT_THAT(debug("info registers"), HasSubstr("$R0 = 0x"));
  debug("cuda block 1 thread 5");
  EXPECT_EQ(debug.value("table"), "0x0");
  debug("cuda thread 4");
  EXPECT_EQ(debug.value("table[index]"), "14");
  EXPECT_THAT(debug("disassemble"),
              AllOf(HasSubstr("=> 0x"), HasSubstr("LD.E"), HasSubstr(debug.at("FAULT"))));
  debug("up");
  EXPECT_EQ(debug.value("squares[2]"), "1764");
  EXPECT_THAT(debug("lanes at"), HasSubstr("(31,0,0)      71\n"));
  for (const char* command : {"next", "continue"}) {
    EXPECT_THAT(debug(command), HasSubstr("a core dump cannot run"));
  }
  EXPECT_EQ(debug.value("at"), "44");
}

TEST_F(CoreDumps, ShowAFailedAssertionInItsThread) {
  Session debug = open("assert.core.xz");
  EXPECT_THAT(debug.opening(), AllOf(HasSubstr("assertion"), HasSubstr(debug.at("ASSERT")),
                                     HasSubstr("block (1,0,0) thread (5,0,0)")));
}

TEST_F(CoreDumps, AreWrittenWhenAKernelFaults) {
  if (testDevice() == "virtual") GTEST_SKIP() << "only a real GPU writes core dumps";
  const TemporaryFolder folder;
  const fs::path source = stagedCopy("debug/programs/crash.cu");
  Command run = warpstepCommand({"run", "--core-on-fault", source});
  run.folder = folder.path();
  const std::string core(textBetween(capture(run).errors, "debug --core ", "\n"));
  Session debug(source, "crash.cu", {"--core", folder.path() / core});
  EXPECT_THAT(debug.opening(), blamesTheOneThread());
}

TEST_F(CoreDumps, AnotherKindOfFileIsRefused) {
  const Captured result = runWarpstep({"debug", "--batch", "--core", warpstepProgram()});
  EXPECT_EQ(result.termination.status(), 125);
  EXPECT_THAT(result.output, HasSubstr("finds no kernel in"));
}

TEST(Attaching, NeedsACard) {
  Command attach = warpstepCommand({"debug", "--batch", "--pid", std::to_string(getpid())});
  attach.environment["CUDA_VISIBLE_DEVICES"] = "";
  const Captured result = capture(attach);
  EXPECT_THAT(result.output + result.errors, HasSubstr("attaching needs a real GPU"));
}

class RunningPrograms : public testing::Test {
 protected:
  void SetUp() override {
    if (testDevice() == "virtual") GTEST_SKIP() << "only a real GPU's programs can be joined";
  }
};

TEST_F(RunningPrograms, AreAttachedToInTheirKernelAndLeftRunning) {
  EndlessProgram program;
  Session debug(program.source(), "endless.cu", {"--pid", std::to_string(program.start())});
  EXPECT_THAT(debug.opening(), debug.stopsAt("WAIT"));
  debug("cuda block 1 thread 3");
  EXPECT_EQ(debug.value("mine"), "103");
  debug("cuda block 0 thread 0");
  debug("print *go = 1");
  debug("break " + debug.at("MARK"));
  EXPECT_THAT(debug("continue"), AllOf(debug.stopsAt("MARK"), HasSubstr("round=1")));
  EXPECT_THAT(debug("continue"), AllOf(debug.stopsAt("MARK"), HasSubstr("round=2")));
  debug.closeInput();
  EXPECT_TRUE(program.succeeds());
}

TEST_F(RunningPrograms, AreDebuggedThroughCudaGdbserver) {
  EndlessProgram program;
  Session debug(program.source(), "endless.cu", {"--target", program.serve()});
  debug("break " + debug.at("MARK"));
  EXPECT_THAT(debug("run"), AllOf(debug.stopsAt("MARK"), HasSubstr("round=1")));
  EXPECT_THAT(debug("continue"), AllOf(debug.stopsAt("MARK"), HasSubstr("round=2")));
  EXPECT_THAT(debug("continue"), HasSubstr("exited with status 0"));
}

}  // namespace
}  // namespace warpstep::test
