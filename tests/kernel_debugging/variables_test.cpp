#include <gtest/gtest.h>

#include <bit>

#include "base/text.h"
#include "debugged_kernel.h"

namespace warpstep::debug {
namespace {

using test::CompiledProgram;
using test::DebuggedKernel;

DebuggedKernel values(const test::KernelCall& call) {
  return {CompiledProgram("values.cu"), call};
}

DebuggedKernel aggregates() {
  return values(
      {.kernel = "aggregates", .arguments = {{4, std::bit_cast<uint32_t>(0.5F), 0xffff0001, 3}}});
}

void expectValues(DebuggedKernel& kernel,
                  std::initializer_list<std::pair<const char*, const char*>> table) {
  for (const auto& [text, value] : table) EXPECT_EQ(kernel.value(text), value) << text;
}

TEST(Variables, ScalarsOfEveryType) {
  DebuggedKernel kernel = values({"scalars"});
  kernel.runTo("SCALARS_END", 1);
  expectValues(kernel, {{"even", "false"},
                        {"letter", "98"},
                        {"negative", "-4"},
                        {"big", "4000000001"},
                        {"wide", "-5000000001"},
                        {"ticket", "18000000000000000000"},
                        {"tenth", "0.2"},
                        {"third", "1.3333333333333333"},
                        {"half", "1.5"},
                        {"brain * 2", "-5"},
                        {"colour", "Blue"},
                        {"colour == Colour::Blue && Green == 5", "true"},
                        {"&slot == out + 1", "true"},
                        {"width + unused", "17"},
                        {"late", "41"},
                        {"sizeof(Ticket)", "8"}});
  EXPECT_TRUE(kernel.value("text").ends_with(R"( "hello\n")"));
  EXPECT_EQ(kernel.variables(Scope::Builtins),
            "threadIdx={x = 1, y = 0, z = 0} blockIdx={x = 0, y = 0, z = 0} "
            "blockDim={x = 32, y = 1, z = 1} gridDim={x = 1, y = 1, z = 1} warpSize=32");
}

TEST(Variables, WhatALaneHasNotAssignedSaysSo) {
  DebuggedKernel kernel = values({"scalars"});
  kernel.traps = {kernel.trapAt("SCALARS", "late == 41")};
  kernel.go();
  EXPECT_EQ(kernel.event.conditionError, "");
  EXPECT_EQ(kernel.debugger().focus().thread.x, 1);
  kernel.go(Motion::StepOver);
  const std::vector<LaneValue> lanes = kernel.debugger().lanes(0, "late");
  EXPECT_EQ(lanes[0].value, "<not yet assigned>");
  EXPECT_EQ(lanes[1].value, "41");
}

TEST(Variables, StructsClassesAndArrays) {
  DebuggedKernel kernel = aggregates();
  kernel.runTo("AGGREGATES", 2);
  expectValues(
      kernel,
      {{"body", "{position = {x = 1, y = 2, z = 3}, mass = 4.5, phase = physics::Phase::Gas}"},
       {"body.phase == physics::Phase::Gas", "true"},
       {"(int)body.phase", "200"},
       {"quad", "{x = 1, y = 2, z = 3, w = 2}"},
       {"grid", "{{1, 2, 3}, {4, 5, 6}}"},
       {"flags", "{ready = 1, delta = -7, rest = 99, {whole = 67305985, bytes = {1, 2, 3, 4}}}"},
       {"flags.bytes[2]", "3"},
       {"square.sides + square.edge_", "7"},
       {"((Named*)&square)->name[0]", "115"},
       {"first.next->value", "2"},
       {"last.next", "0x0"},
       {"pair", "{x = 6, y = 5}"},
       {"settings", "{count = 4, scale = 0.5, offsets = {1, -1, 3}}"},
       {"((physics::Body*)&body)->mass", "4.5"},
       {"gravity[1] + ::launches", "-2.5"}});
  EXPECT_EQ(kernel.variables(Scope::Globals),
            "launches=7 table={{1, 2, 3}, {4, 5, 6}} managedCount=3 hiddenScale=1.5 "
            "physics::gravity={0, -9.5, 0.25}");
}

TEST(Variables, ParametersByValueByReferenceAndThis) {
  DebuggedKernel kernel = aggregates();
  kernel.runTo("SWAPPED");
  EXPECT_EQ(kernel.variables(Scope::Arguments), "pair={x = 5, y = 6}");
  EXPECT_EQ(kernel.value("grid[1][0]", 1), "4");
  EXPECT_PRED2(contains, kernel.variables(Scope::Locals, 1), "weight=<not yet assigned>");
  kernel.runTo("WEIGH");
  EXPECT_EQ(kernel.value("body.mass"), "4.5");
  kernel.runTo("AREA");
  expectValues(kernel, {{"edge_", "3"}, {"sides", "4"}, {"this->sides", "4"}});
}

TEST(Variables, SharedMemoryIsSizedByTheLaunch) {
  DebuggedKernel kernel = values({.kernel = "tiles", .block = {8, 8, 1}, .sharedBytes = 32});
  kernel.runTo("TILE_BARRIER");
  EXPECT_EQ(kernel.go(Motion::StepOver), "TILE");
  expectValues(kernel, {{"tile[7]", "{70, 71, 72, 73, 74, 75, 76, 77}"}, {"total", "100"}});
  EXPECT_TRUE(kernel.variables(Scope::Shared).starts_with("tile={{0, 1, 2,"));
  EXPECT_TRUE(kernel.variables(Scope::Shared)
                  .ends_with(" total=100 extra={0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5}"));
  EXPECT_EQ(kernel.variables(Scope::Locals), "");
}

TEST(Variables, InnerNamesHideOuterOnesAndLambdasSeeTheirCaptures) {
  DebuggedKernel kernel = values({"scopes"});
  kernel.runTo("INNER");
  expectValues(kernel, {{"value", "10"}, {"i", "0"}});
  kernel.runTo("OUTER");
  EXPECT_EQ(kernel.variables(Scope::Locals), "value=1 factor=21 scale={factor = 21, value = 1}");
  EXPECT_EQ(kernel.go(Motion::StepInto), "LAMBDA");
  EXPECT_EQ(kernel.value("amount * factor + value"), "22");
}

TEST(Variables, FollowEachLanesOwnAssignments) {
  for (const auto& [thread, locals] : {std::pair{0, "lane=0 kind=0 found=false last=0"},
                                       {1, "lane=1 kind=1 found=false last=1"},
                                       {2, "lane=2 kind=2 found=true last=2"}}) {
    DebuggedKernel kernel = values({.kernel = "changes", .arguments = {{3}}});
    kernel.runTo("CHANGED", thread);
    EXPECT_EQ(kernel.variables(Scope::Locals), locals);
    EXPECT_EQ(kernel.value("count"), "0");
  }
}

TEST(Variables, KeepTheirValuesWhenAnotherIsChosenFromThem) {
  for (const auto& [thread, locals] :
       {std::pair{0, "lane=0 low=true odd=false first=10 second=20 picked=20 total=120"},
        {1, "lane=1 low=true odd=true first=11 second=21 picked=11 total=111"},
        {4, "lane=4 low=false odd=false first=14 second=24 picked=24 total=24"}}) {
    DebuggedKernel kernel = values({"joins"});
    kernel.runTo("JOINS", thread);
    EXPECT_EQ(kernel.variables(Scope::Locals), locals);
  }
}

TEST(Variables, AnAssignmentInABranchReachesEveryCopy) {
  DebuggedKernel kernel = values({"joins"});
  kernel.runTo("JOINS_BRANCH");
  kernel.value("total = 1");
  kernel.runTo("CAPTURED_THIS");
  expectValues(kernel, {{"value", "101"}, {"factor", "2"}, {"*this", "{factor = 2}"}});
}

TEST(Variables, WhatTheCompilerDroppedIsNeverShownWrongly) {
  DebuggedKernel kernel = values({.kernel = "leftovers", .arguments = {{9}}});
  kernel.runTo("LEFTOVERS");
  EXPECT_EQ(kernel.value("count"), "9");
  kernel.runTo("LEFTOVERS_END");
  EXPECT_EQ(kernel.value("steps"), "3");
  EXPECT_TRUE(kernel.variables(Scope::Arguments).ends_with("count=<optimized out>"));
}

TEST(Variables, ALoopsVariableStartsEachTurnUnassigned) {
  DebuggedKernel kernel = values({.kernel = "changes", .arguments = {{3}}});
  kernel.traps = {kernel.trapAt("SQUARE", "count == 1")};
  kernel.go();
  EXPECT_TRUE(kernel.variables(Scope::Locals).ends_with("last=4 square=<not yet assigned>"));
}

TEST(Variables, AssignmentsChangeWhatTheKernelComputes) {
  DebuggedKernel kernel(CompiledProgram("flow.cu"), {.kernel = "fill<int>", .arguments = {{9}}});
  kernel.runTo("CALL", 1);
  EXPECT_EQ(kernel.value("side = 40"), "40");
  EXPECT_EQ(kernel.value("matrix.cells += 100, threadIdx.x"), "1");
  EXPECT_PRED2(contains, kernel.value("threadIdx.x = 2"), "cannot be changed");
  kernel.runTo("AFTER_CALL", 1);
  EXPECT_EQ(kernel.value("*out@3"), "{9, 0, 9}");
  EXPECT_EQ(kernel.value("out[101]"), "40");
}

}  // namespace
}  // namespace warpstep::debug
