#include <gtest/gtest.h>

#include "debugged_kernel.h"

namespace warpstep::debug {
namespace {

using test::CompiledProgram;
using test::DebuggedKernel;
using enum Motion;

DebuggedKernel flow(const test::KernelCall& call) {
  return {CompiledProgram("flow.cu"), call};
}

TEST(Stepping, FollowsLoopsAndSwitches) {
  DebuggedKernel kernel = flow({"loops"});
  ASSERT_EQ(kernel.runTo("LOOPS"), "LOOPS");
  EXPECT_EQ(
      kernel.walk(StepOver),
      "FOR IF_ONE IF_TWO BODY FOR IF_ONE CONTINUE FOR IF_ONE IF_TWO BREAK "
      "WHILE WHILE_BODY WHILE WHILE_BODY WHILE ONE_LINE SWITCH CASE CASE_BREAK STORE LOOPS_END");
  EXPECT_FALSE(kernel.debugger().hasFocus());
  EXPECT_EQ(kernel.go(), "ended");
}

TEST(Stepping, NeverGoesBackToTheStartOfASplitStatement) {
  DebuggedKernel kernel = flow({"ranges"});
  kernel.runTo("RANGES");
  EXPECT_EQ(kernel.walk(StepOver),
            "RANGE_FOR SPLIT SPLIT_CALL RANGE_FOR SPLIT SPLIT_CALL RANGE_FOR "
            "TURNS DO DO_BODY DO_WHILE DO_BODY DO_WHILE RANGES_STORE RANGES_END");
}

TEST(Stepping, EachLaneTakesItsOwnBranch) {
  for (const auto& [thread, path] : {std::pair{2, "GUARD PARITY EVEN JOINED BRANCHES_END"},
                                     {3, "GUARD PARITY ODD JOINED BRANCHES_END"},
                                     {9, "GUARD BRANCHES_END"}}) {
    DebuggedKernel kernel = flow({.kernel = "branches", .arguments = {{5}}});
    kernel.runTo("BRANCHES", thread);
    EXPECT_EQ(kernel.walk(StepOver), path);
    EXPECT_EQ(kernel.debugger().focus().thread.x, thread);
  }
}

TEST(Stepping, IntoEntersTheUsersCodeOnly) {
  DebuggedKernel kernel = flow({"calls"});
  kernel.runTo("CALLS");
  EXPECT_EQ(kernel.walk(StepInto),
            "FACTORIAL RECURSE FACTORIAL RECURSE FACTORIAL BASE PRODUCT PRODUCT "
            "INLINED FOUR TWICE TWICE_RETURN FOUR_RETURN TWICE TWICE_RETURN "
            "ATOMIC SHUFFLE ROOT PRINT CALLS_STORE CALLS_END");
}

TEST(Stepping, OverPassesCallsOfEveryKind) {
  DebuggedKernel kernel = flow({"calls"});
  kernel.runTo("CALLS");
  EXPECT_EQ(kernel.walk(StepOver), "INLINED ATOMIC SHUFFLE ROOT PRINT CALLS_STORE CALLS_END");
}

TEST(Stepping, RecursionKeepsItsFrames) {
  DebuggedKernel kernel = flow({"calls"});
  kernel.runTo("RECURSE");
  EXPECT_EQ(kernel.go(StepOver), "PRODUCT");
  EXPECT_EQ(kernel.value("n * 100 + below"), "302");

  DebuggedKernel deep = flow({"calls"});
  deep.runTo("BASE");
  EXPECT_EQ(deep.stack(),
            "maths::factorial:BASE maths::factorial:RECURSE maths::factorial:RECURSE calls:CALLS");
  EXPECT_EQ(deep.variables(Scope::Arguments, 2), "n=3");
  EXPECT_EQ(deep.go(StepOut, 1), "RECURSE");
  EXPECT_EQ(deep.value("n"), "3");
  EXPECT_EQ(deep.go(StepOut), "CALLS");
}

TEST(Stepping, InlinedCallsAreFrames) {
  DebuggedKernel kernel = flow({"calls"});
  kernel.runTo("TWICE_RETURN", 4);
  EXPECT_EQ(kernel.stack(), "twice:TWICE_RETURN fourTimes:FOUR calls:INLINED");
  EXPECT_EQ(kernel.variables(Scope::Locals), "doubled=10");
  EXPECT_EQ(kernel.variables(Scope::Arguments, 1), "value=5");
  EXPECT_EQ(kernel.variables(Scope::Locals, 2), "result=6");
  EXPECT_EQ(kernel.go(StepOut), "FOUR");
  EXPECT_EQ(kernel.go(StepOver), "FOUR_RETURN");
  EXPECT_EQ(kernel.variables(Scope::Locals), "half=10");
  EXPECT_EQ(kernel.go(StepOver), "ATOMIC");
}

TEST(Stepping, IntoAMethodAndOutAgain) {
  DebuggedKernel kernel = flow({.kernel = "fill<float>", .arguments = {{9}}});
  kernel.runTo("CALL", 3);
  EXPECT_EQ(kernel.go(StepInto), "AT");
  EXPECT_EQ(kernel.stack(), "Matrix<float>::at:AT fill<float>:CALL");
  EXPECT_EQ(kernel.value("side * 10 + column"), "93");
  EXPECT_EQ(kernel.go(StepOut), "CALL");
  EXPECT_EQ(kernel.go(StepOver), "AFTER_CALL");
  EXPECT_EQ(kernel.value("matrix.cells[3]"), "9");
}

TEST(Stepping, OtherWarpsRunAtABarrierAndSpringNothing) {
  DebuggedKernel kernel = flow({.kernel = "groups", .block = {64, 1, 1}});
  kernel.runTo("GROUPS");
  kernel.traps = {kernel.trapAt("GROUP_STORE", "threadIdx.x > 0")};
  EXPECT_EQ(kernel.go(StepInto), "GROUP_STORE");
  kernel.traps = {kernel.trapAt("GROUP_STORE")};
  EXPECT_EQ(kernel.go(StepInto), "GROUP_SYNC");
  EXPECT_EQ(kernel.value("out[63]"), "0");
  EXPECT_EQ(kernel.go(StepInto), "GROUP_ASSERT");
  EXPECT_EQ(kernel.value("out[63] + threadIdx.x"), "7");
}

TEST(Stepping, ATrapInACalleeEndsAStepOver) {
  DebuggedKernel kernel = flow({"calls"});
  kernel.runTo("CALLS");
  kernel.traps = {kernel.trapAt("BASE")};
  EXPECT_EQ(kernel.go(StepOver), "BASE");
  EXPECT_EQ(kernel.event.kind, KernelEvent::Kind::Trapped);
}

TEST(Stepping, PassesThroughALibraryAndAcrossLinkedFiles) {
  const std::vector<std::string> flags = {"-G", "-rdc=true"};
  DebuggedKernel kernel(CompiledProgram("library.cu", flags),
                        {.kernel = "shiftAll", .block = {1, 1, 1}},
                        {CompiledProgram("linked.cu", flags)});
  kernel.runTo("FOR_EACH");
  EXPECT_EQ(kernel.go(StepInto), "FUNCTOR");
  EXPECT_EQ(kernel.go(StepInto), "linked.cu:6");
  EXPECT_EQ(kernel.go(StepOver), "linked.cu:7");
  EXPECT_EQ(kernel.variables(Scope::Globals), "offset=40 calls=1");
  EXPECT_EQ(kernel.go(StepOut), "FUNCTOR");
  EXPECT_EQ(kernel.value("offset"), "40");
  EXPECT_EQ(kernel.go(StepOut), "FOR_EACH");
  EXPECT_EQ(kernel.go(StepOver), "AFTER_FOR_EACH");
  EXPECT_EQ(kernel.value("*cells@2"), "{40, 40}");
}

TEST(Stepping, OptimisedCodeHasLinesAndSaysWhyNoVariables) {
  DebuggedKernel kernel(CompiledProgram("flow.cu", {"-lineinfo"}), {"fill<int>"});
  EXPECT_EQ(kernel.runTo("AT"), "AT");
  EXPECT_EQ(kernel.stack(), "Matrix<int>::at:AT fill<int>:CALL");
  EXPECT_EQ(kernel.value("blockDim.x"), "32");
  EXPECT_NE(kernel.value("row").find("without -G"), std::string::npos);
  EXPECT_NE(kernel.variables(Scope::Locals).find("without -G"), std::string::npos);
}

TEST(Stepping, CodeWithoutLinesStopsAtItsStartAndRunsToItsEnd) {
  DebuggedKernel kernel(CompiledProgram("flow.cu", {}), {"loops"});
  kernel.traps = {Trap{}};
  kernel.go();
  EXPECT_EQ(kernel.stack(), "loops::0");
  EXPECT_EQ(kernel.go(StepInto), "finished");
}

}  // namespace
}  // namespace warpstep::debug
