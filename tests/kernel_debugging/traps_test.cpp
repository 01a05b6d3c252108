#include <gtest/gtest.h>

#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "debugged_kernel.h"

namespace warpstep::debug {
namespace {

using test::CompiledProgram;
using test::DebuggedKernel;
using Kind = KernelEvent::Kind;

DebuggedKernel flow(const test::KernelCall& call) {
  return {CompiledProgram("flow.cu"), call};
}

DebuggedKernel branches() {
  return flow({"branches", {4, 1, 1}, {64, 1, 1}, {{200}}});
}

GpuThread threadAt(uint32_t block, uint32_t thread) {
  return {{block, 0, 0}, {thread, 0, 0}};
}

TEST(Traps, SpringOnceAnArrival) {
  for (const auto& [name, marker, stops] : {std::tuple{"loops", "FOR", 1},
                                            {"loops", "IF_ONE", 3},
                                            {"loops", "WHILE", 3},
                                            {"loops", "ONE_LINE", 1},
                                            {"ranges", "RANGE_FOR", 1},
                                            {"ranges", "SPLIT", 2},
                                            {"ranges", "DO_BODY", 2},
                                            {"calls", "CALLS", 1},
                                            {"calls", "PRODUCT", 2},
                                            {"calls", "INLINED", 1},
                                            {"calls", "FOUR", 1},
                                            {"calls", "TWICE", 2}}) {
    DebuggedKernel kernel = flow({name});
    kernel.traps = {kernel.trapAt(marker)};
    EXPECT_EQ(kernel.walk(Motion::Continue), join(std::vector<std::string>(stops, marker), " "));
  }
}

TEST(Traps, AConditionOnALoopsVariableIsTestedEachTurn) {
  DebuggedKernel kernel = flow({"loops"});
  kernel.traps = {kernel.trapAt("FOR", "i == 1"), kernel.trapAt("ONE_LINE", "k == 2")};
  EXPECT_EQ(kernel.go(), "FOR");
  EXPECT_EQ(kernel.variables(Scope::Locals), "sum=5 i=1");
  EXPECT_EQ(kernel.go(), "ONE_LINE");
  EXPECT_EQ(kernel.variables(Scope::Locals), "sum=8 k=2");
  EXPECT_EQ(kernel.go(), "ended");
}

TEST(Traps, ThoseOnTheFirstLineSpringTogetherWithArgumentsReadable) {
  DebuggedKernel kernel = branches();
  kernel.traps = {
      {.id = -1}, {.id = 2, .place = {.function = "branches"}}, kernel.trapAt("BRANCHES")};
  EXPECT_EQ(kernel.go(), "BRANCHES");
  EXPECT_EQ(kernel.event.traps, (std::vector{-1, 2, kernel.traps[2].id}));
  EXPECT_EQ(kernel.value("count"), "200");
  EXPECT_EQ(kernel.variables(Scope::Locals), "i=<not yet assigned>");
}

TEST(Traps, TheFocusedLaneIsPreferredElseTheLowest) {
  DebuggedKernel kernel = branches();
  kernel.runTo("GUARD", 5);
  kernel.traps = {kernel.trapAt("ODD")};
  kernel.go();
  EXPECT_EQ(kernel.debugger().focus(), threadAt(0, 5));
  kernel.go();
  EXPECT_EQ(kernel.debugger().focus(), threadAt(0, 33));
}

TEST(Traps, AnotherLaneAtTheSameInstructionIsNotMissed) {
  DebuggedKernel kernel = branches();
  kernel.traps = {kernel.trapAt("GUARD")};
  kernel.go();
  kernel.traps = {kernel.trapAt("GUARD", "i == 5 || i == 137")};
  kernel.go();
  EXPECT_EQ(kernel.debugger().focus(), threadAt(0, 5));
  kernel.go();
  EXPECT_EQ(kernel.debugger().focus(), threadAt(2, 9));
  EXPECT_EQ(kernel.go(), "ended");
  EXPECT_FALSE(kernel.debugger().outcome().wasCancelled);
}

TEST(Traps, AThreadThatNeverComesIsReportedOnce) {
  DebuggedKernel kernel = branches();
  kernel.traps = {kernel.trapAt("EVEN")};
  kernel.traps[0].only = threadAt(1, 7);
  EXPECT_EQ(kernel.go(), "finished");
  EXPECT_EQ(kernel.debugger().statusOf(threadAt(1, 7)).state, ThreadState::Finished);
  EXPECT_EQ(kernel.go(), "ended");
}

TEST(Traps, AConditionWithoutAValueSpringsAndSaysWhy) {
  for (const auto& [marker, condition, part] : {std::tuple{"GUARD", "coumt > 3", "`count`"},
                                                {"GUARD", "i = 3", "write =="},
                                                {"GUARD", "9 / (i - 70) > 99", "division by zero"},
                                                {"BRANCHES", "i == 3", "not yet assigned"}}) {
    DebuggedKernel kernel = branches();
    kernel.traps = {kernel.trapAt(marker, condition)};
    EXPECT_EQ(kernel.go(), marker);
    EXPECT_PRED2(contains, kernel.event.conditionError, part);
  }
}

TEST(Inspection, ShowsLanesThreadsAndBlocks) {
  DebuggedKernel kernel = flow({"branches", {3, 1, 1}, {6, 1, 1}, {{10}}});
  LaunchDebugger& debugger = kernel.debugger();
  kernel.traps = {kernel.trapAt("ODD", "i == 7")};
  kernel.go();
  const std::vector<LaneValue> lanes = debugger.lanes(0, "i * 2");
  ASSERT_EQ(lanes.size(), kWarpSize);
  EXPECT_EQ(std::tuple(lanes[3].active, lanes[3].value), std::tuple(true, "18"));
  EXPECT_EQ(std::tuple(lanes[2].active, lanes[2].value), std::tuple(false, "16"));
  EXPECT_FALSE(lanes[6].exists);
  EXPECT_THROW(debugger.lanes(0, "missing"), Error);

  EXPECT_EQ(debugger.threadsOf({1, 0, 0})[3].source, kernel.trapAt("ODD").place.source);
  EXPECT_EQ(debugger.statusOf(threadAt(2, 0)).state, ThreadState::NotStarted);
  EXPECT_EQ(debugger.blocks().size(), 3);
  EXPECT_THROW(debugger.setFocus(threadAt(0, 0)), Error);
  debugger.setFocus(threadAt(1, 3));
  EXPECT_EQ(kernel.value("i"), "9");
  const uint64_t second = *parseInteger<uint64_t>(kernel.value("out + 1"), 16);
  EXPECT_EQ(debugger.readMemory(second, 4), std::string("\2\0\0\0", 4));
  EXPECT_THROW(debugger.readMemory(8, 4), Error);
}

TEST(Faults, EndAStepOnTheGuiltyThreadsLine) {
  DebuggedKernel kernel = flow({.kernel = "faults", .block = {64, 1, 1}});
  kernel.runTo("FAULT_BARRIER");
  EXPECT_EQ(kernel.go(Motion::StepOver), "FAULT");
  EXPECT_EQ(kernel.event.fault.rule, "invalid-pointer");
  EXPECT_EQ(kernel.value("missing"), "0x0");
  EXPECT_EQ(kernel.value("i"), "37");
  EXPECT_EQ(kernel.debugger().statusOf(threadAt(0, 37)).state, ThreadState::Faulted);
  EXPECT_EQ(kernel.debugger().statusOf(threadAt(0, 0)).state, ThreadState::AtBarrier);
  EXPECT_EQ(kernel.go(), "ended");
  EXPECT_TRUE(kernel.debugger().outcome().fault);
}

TEST(Faults, InALibraryShowTheUsersLine) {
  DebuggedKernel kernel = flow({.kernel = "adds", .bufferBytes = 0});
  kernel.go();
  EXPECT_EQ(kernel.event.kind, Kind::Faulted);
  EXPECT_EQ(kernel.stack(), "adds:BAD_ATOMIC");
}

TEST(Pause, EndsAnEndlessStep) {
  DebuggedKernel kernel = flow({"spins"});
  kernel.runTo("SPIN", 3);
  const std::jthread user([&] { kernel.debugger().interrupt(); });
  EXPECT_EQ(kernel.go(Motion::StepOver), "SPIN");
  EXPECT_EQ(kernel.event.kind, Kind::Paused);
  EXPECT_EQ(kernel.value("*flag = threadIdx.x"), "3");
  EXPECT_EQ(kernel.go(), "ended");
}

}  // namespace
}  // namespace warpstep::debug
