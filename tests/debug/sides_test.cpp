// Where the host's code and data meet the device's.

#include "base/text.h"
#include "debug/host/expression_parts.h"
#include "session.h"
#include "support/sandbox.h"
#include "toolchain/debuggers.h"

namespace warpstep::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kSides = "debug/programs/sides.cu";

TEST(ExpressionParts, AreFoundFromTheInsideOut) {
  using debug::objectsBehindPointersIn;
  EXPECT_THAT(objectsBehindPointersIn("2 * a[b[1]] + n * m"), ElementsAre("b[1]", "a[b[1]]"));
  EXPECT_THAT(objectsBehindPointersIn("s.p->q[2].x"), ElementsAre("s.p->q", "s.p->q[2]"));
  EXPECT_THAT(objectsBehindPointersIn("(float)*p - *(int*)q"), ElementsAre("*p", "*(int*)q"));
  EXPECT_THAT(objectsBehindPointersIn("*p@4"), ElementsAre("*p", "*p@4"));
  EXPECT_THAT(objectsBehindPointersIn("a[i++] + b[2] + c[f(1)]"), ElementsAre("b[2]"));
  EXPECT_THAT(debug::namesIn("a::b[c.d] + \"e\" + p->f"), ElementsAre("a::b", "c", "p"));
}

class DeviceDataOnTheHost : public testing::Test {
 protected:
  void SetUp() override {
    if (testDevice() != "virtual") GTEST_SKIP() << "On a card only one whole object is read.";
  }
};

void expectToReadDeviceData() {
  Session debug(kSides);
  debug("break " + debug.at("LAUNCH"));
  debug("run");
  EXPECT_EQ(debug.value("numbers[1] + 2 * numbers[3]"), "70");
  EXPECT_EQ(debug.value("numbers[*numbers] == 20"), "true");
  EXPECT_EQ(debug.value("cell->weights[2] * 2"), "3");
  EXPECT_THAT(debug.value("numbers[4] + 1"), HasSubstr("not inside one device allocation"));
  EXPECT_THAT(debug.value("text"), Not(HasSubstr("\"")));
  EXPECT_EQ(debug.value("config::table"), "{0.5, 8, 1.5}");
  EXPECT_EQ(debug.value("total + 1"), "6");
  EXPECT_THAT(debug("info globals"),
              AllOf(HasSubstr("table = {0.5, 8, 1.5}\n"), HasSubstr("total = 5\n")));
}

TEST_F(DeviceDataOnTheHost, IsReadInAnyExpressionWithGdbOrCudaGdb) {
  expectToReadDeviceData();
  const Sandbox box(
      Files{{"gdb", "#!/bin/sh\nexec " + shellQuote(toolchain::findCudaDebugger().native()) +
                        " \"$@\"\n"}});
  const ScopedVariable path("PATH", box.root().string() + ":" + std::getenv("PATH"));
  expectToReadDeviceData();
}

TEST_F(DeviceDataOnTheHost, IsIndexedInAVectorOfThrusts) {
  Session debug("debug/programs/vectors.cu");
  debug("break " + debug.at("END"));
  debug("run");
  EXPECT_EQ(debug.value("onDevice[5] * 10 + onHost[plain[1]]"), "91");
}

TEST_F(DeviceDataOnTheHost, IsAssigned) {
  Session debug(kSides);
  debug("break " + debug.at("LAUNCH"));
  debug("run");
  debug("set var numbers[1] = 1000");
  debug("set var cell->id += 300");
  debug("set var config::table[1] = 40");
  debug("set var total = 1");
  EXPECT_THAT(debug("continue"), HasSubstr("api-error"));
  EXPECT_EQ(debug.value("total"), "2341");
  EXPECT_THAT(debug("backtrace"), AllOf(HasSubstr(debug.at("FAILS")), Not(HasSubstr("warpstep"))));
}

TEST(Breakpoints, AboveDeviceCodeGoOnToItsFirstLine) {
  Session debug(kSides);
  EXPECT_THAT(debug("break " + debug.at("ABOVE_KERNEL")), HasSubstr(debug.at("KERNEL") + "\n"));
  EXPECT_THAT(debug("break " + debug.at("ABOVE_FUNCTION")), HasSubstr(debug.at("FUNCTION") + "\n"));
  EXPECT_THAT(debug("break sides.cu:1"), HasSubstr("There is no code on that line."));
  EXPECT_THAT(debug("run"), debug.stopsAt("KERNEL"));
  EXPECT_THAT(debug("continue"), debug.stopsAt("FUNCTION"));
}

TEST(Breakpoints, OnALaunchThatIsGivenALambdaStopOnTheHost) {
  Session debug(stagedCopy("debug/programs/lambda"), "each.cu");
  debug("break " + debug.at("LAUNCH"));
  EXPECT_THAT(debug("run"), debug.stopsAt("LAUNCH"));
  EXPECT_THAT(debug("step"), debug.stopsAt("KERNEL"));
  EXPECT_THAT(debug("step"), debug.stopsAt("BODY"));
}

TEST(Stepping, DoesNotFinishMain) {
  Session debug(kSides);
  debug("tbreak " + debug.at("MAIN"));
  debug("run");
  EXPECT_THAT(debug("finish"), HasSubstr("`main` has no caller"));
  EXPECT_THAT(debug("frame"), debug.stopsAt("MAIN"));
}

TEST(Stepping, PassesOverWhatNvccAddsForManagedVariables) {
  Session debug(kSides);
  debug("break " + debug.at("PRINT"));
  debug("run");
  EXPECT_THAT(debug("step"), debug.stopsAt("FAILS"));
}

TEST(Values, ATypeIsNotTakenForAVariable) {
  Session debug(kSides);
  debug("run");
  const bool isVirtual = testDevice() == "virtual";
  EXPECT_THAT(debug.value("CELL"), HasSubstr(isVirtual ? "there is no `CELL` here" : "No symbol"));
  EXPECT_THAT(debug.value("Cell"), HasSubstr(isVirtual ? "`Cell` is a type" : "a type name"));
}

}  // namespace
}  // namespace warpstep::test
