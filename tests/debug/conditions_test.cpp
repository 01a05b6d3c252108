// Conditions and steps that a real GPU speeds up. Both devices must behave alike.

#include <csignal>

#include "base/text.h"
#include "session.h"
#include "support/sandbox.h"

namespace warpstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kProgram = "debug/programs/conditions.cu";
constexpr const char* kResult = "total 6565492\n";
constexpr const char* kSlowness = "is tested thread by thread";

TEST(Conditions, StopOnceInEachWarpThatMeetsThemAndLeaveTheResultAlone) {
  Session debug(kProgram);
  debug("break " + debug.at("ALL") + " if at % 100 == 70 && offsets[2] + bonus == 1003");
  std::vector<std::string> stopped;
  for (const char* command : {"run", "continue"}) {
    EXPECT_THAT(debug(command), AllOf(debug.stopsAt("ALL"), Not(HasSubstr(kSlowness))));
    stopped.push_back(debug.value("at"));
  }
  EXPECT_THAT(stopped, testing::UnorderedElementsAre("70", "170"));
  EXPECT_EQ(debug.value("out[at] - at"), "3");
  EXPECT_THAT(debug("next"), debug.stopsAt("TURNS"));
  EXPECT_THAT(debug("continue"), HasSubstr(kResult));
}

TEST(Conditions, CanBeSteppedThroughAndSwitchedOff) {
  Session debug(kProgram);
  debug("break " + debug.at("ALL") + " if at == 7");
  debug("break " + debug.at("AFTER") + " if at % 32 == 7");
  debug("disable 2");
  EXPECT_THAT(debug("run"), debug.stopsAt("ALL"));
  EXPECT_THAT(debug("next 2"), debug.stopsAt("AFTER"));
  EXPECT_EQ(debug.value("sum"), "1021");
  EXPECT_THAT(debug("continue"), HasSubstr(kResult));
}

TEST(Conditions, OnAVariableThatALoopCarriesFindALateBlocksThread) {
  Session debug(kProgram);
  debug("break " + debug.at("AFTER") + " if sum - at == 1021 - 207");
  EXPECT_THAT(debug("run"), debug.stopsAt("AFTER"));
  EXPECT_EQ(debug.value("at * 10000 + sum"), "2071021");
}

TEST(Conditions, OnMemoryFindALateBlocksThread) {
  for (const char* condition : {"out[at] == 211", "seen[threadIdx.x] == 207 * 207",
                                "offsets[at % 4] * 1000 + at == 4207"}) {
    Session debug(kProgram);
    debug("break " + debug.at("AFTER") + " if " + condition);
    EXPECT_THAT(debug("run"), debug.stopsAt("AFTER")) << condition;
    EXPECT_EQ(debug.value("at"), "207") << condition;
  }
}

TEST(Conditions, ThatTheCardCannotTestStillStop) {
  Session debug(kProgram);
  debug("break " + debug.at("ALL") + " if at == 3");
  debug("run");
  debug("break " + debug.at("AFTER") + " if blockIdx.x == 0 && at % 32 == 5");
  const std::string stop = debug("continue");
  EXPECT_THAT(stop, debug.stopsAt("AFTER"));
  EXPECT_EQ(contains(stop, kSlowness), testDevice() != "virtual");
  const int first = std::stoi(debug.value("at"));
  EXPECT_THAT(debug("continue"), debug.stopsAt("AFTER"));
  EXPECT_EQ(first + std::stoi(debug.value("at")), 5 + 37);
  EXPECT_THAT(debug("continue"), HasSubstr(kResult));
}

void expectFallback(Session& debug, const char* reason) {
  debug("break " + debug.at("AFTER") + " if at == 207");
  const std::string stop = debug("run");
  EXPECT_THAT(stop, debug.stopsAt("AFTER"));
  EXPECT_EQ(contains(stop, reason), testDevice() != "virtual") << stop;
  EXPECT_EQ(debug.value("at * 10000 + sum"), "2071021");
  EXPECT_THAT(debug("continue"), HasSubstr(kResult));
}

TEST(Conditions, InSeparatelyCompiledCodeStillStop) {
  Session debug(compileWithNvcc(testFile(kProgram), {"-g", "-G", "-rdc=true"}), "conditions.cu");
  expectFallback(debug, "compiled with -rdc");
}

TEST(Conditions, ThatTheToolkitDoesNotAssembleStillStop) {
  const fs::path program = compileWithNvcc(testFile(kProgram), {"-g", "-G"});
  const ScopedVariable refused("NVCC_APPEND_FLAGS", "-Xptxas=--no-such-option");
  Session debug(program, "conditions.cu");
  expectFallback(debug, "ptxas says");
}

TEST(Conditions, ASlowOneCanBePaused) {
  if (testDevice() == "virtual") GTEST_SKIP() << "no condition is slow on the virtual GPU";
  Session debug(stagedCopy("cases/legacy-cmake"), "grid_sum.cu");
  debug("start");
  debug("break " + debug.at("BREAK") + " if at == 1000000");
  debug.send("continue");
  debug.readUntil("Waiting for at == 1000000");
  debug.process().signal(SIGINT);
  debug.readUntil("Paused, block");
}

TEST(Steps, OverALoopLeaveTheOtherWarpsInTheKernel) {
  Session debug(kProgram);
  debug("tbreak " + debug.at("TURNS"));
  debug("run");
  debug("cuda block 0 thread 7");
  EXPECT_THAT(debug("next"), debug.stopsAt("AFTER"));
  EXPECT_THAT(debug("cuda thread 39"), HasSubstr("thread (39,0,0) in survey"));
  EXPECT_THAT(debug("continue"), HasSubstr(kResult));
}

TEST(Steps, GoOverALoopOnOneLineToTheOuterLoopsHead) {
  Session debug(kProgram, {"--focus", "1 37"});
  debug("tbreak " + debug.at("INNER"));
  EXPECT_THAT(debug("run"), debug.stopsAt("INNER"));
  const int before = std::stoi(debug.value("sum"));
  EXPECT_THAT(debug("next"), AllOf(debug.stopsAt("OUTER"), HasSubstr("thread (37,0,0)")));
  EXPECT_THAT(debug("next"), debug.stopsAt("INNER"));
  EXPECT_EQ(debug.value("sum"), std::to_string(before + 1225));
  EXPECT_THAT(debug("continue"), HasSubstr(kResult));
}

}  // namespace
}  // namespace warpstep::test
