// How a session starts and ends, whatever the program, the user or gdb does.

#include <csignal>
#include <thread>

#include "base/text.h"
#include "session.h"

namespace warpstep::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kBehave = "debug/programs/behave.cu";

/// Leaves the program running in a kernel that never ends.
void startSpinning(Session& debug) {
  EXPECT_THAT(debug("run spin"), debug.stopsAt("SPIN"));
  debug.send("continue");
  debug.readUntil("continue\n");
}

TEST(Lifetime, WithNoCommandsItStandsInTheKernelAndLeavesAtTheEndOfInput) {
  const Captured session =
      runWarpstep({"debug", "--device", testDevice(), testFile("../examples/add.cu")},
                  "next\ncuda thread 3\nprint a[i]\n");
  EXPECT_THAT(session.output, AllOf(HasSubstr("block (0,0,0) thread (0,0,0) in add (a=0x"),
                                    HasSubstr(">    5    int i = threadIdx.x;\n"),
                                    HasSubstr("Type next"), HasSubstr("a[i] = 4\n")));
  EXPECT_EQ(session.errors, "");
  EXPECT_EQ(session.termination.status(), 0);
}

TEST(Lifetime, TheProgramHasItsOwnArgumentsEnvironmentAndInput) {
  const Captured session =
      runWarpstep({"debug", "--device", testDevice(), "--batch", "-ex", "run", stagedCopy(kBehave),
                   "--", "echo", "a b", "it's", "$(id) `id` \"\\", "", "two\nlines", "<in"},
                  "typed\n");
  EXPECT_THAT(session.output,
              AllOf(HasSubstr("[a b][it's][$(id) `id` \"\\][][two\nlines][<in]"),
                    HasSubstr(" in " + fs::current_path().string() + " read typed\n"),
                    HasSubstr("The program exited with status 7.")));

  Session debug(kBehave);
  debug.send("run echo\nan answer");
  EXPECT_THAT(debug.readUntil("read an answer\n"), HasSubstr(" it's $HOME in "));
}

TEST(Lifetime, WrongCommandsAreExplainedAndChangeNothing) {
  Session debug(kBehave);
  EXPECT_THAT(debug("next"), HasSubstr("the program is not running\nStart it with `run`."));
  EXPECT_THAT(debug("frobnicate"), HasSubstr("`frobnicate` is not a command"));
  EXPECT_THAT(debug("info"), HasSubstr("info locals"));
  EXPECT_THAT(debug("delete 7"), HasSubstr("there is no breakpoint 7"));
  EXPECT_THAT(debug("break nowhere.cu:3"), HasSubstr("is pending"));
  EXPECT_THAT(debug("watch x"), HasSubstr("the program is not running"));
  EXPECT_THAT(debug("list spin"), HasSubstr("// SPIN"));
}

TEST(Lifetime, CtrlCPausesAKernelAndTheHost) {
  Session debug(kBehave);
  startSpinning(debug);
  std::this_thread::sleep_for(300ms);  // Only to let it get going; it must work at any moment.
  debug.process().signal(SIGINT);
  debug.readUntil("Paused, block (0,0,0) thread (0,0,0) in spin (");

  debug.send("run wait");
  debug.readUntil("waiting\n");
  debug.process().signal(SIGINT);
  debug.readUntil("Paused, main (");
  EXPECT_THAT(debug("kill"), HasSubstr("ended"));
  EXPECT_THAT(debug.descendants("behave"), testing::IsEmpty());
}

class EndedBySignal : public testing::TestWithParam<int> {};

INSTANTIATE_TEST_SUITE_P(, EndedBySignal, testing::Values(SIGTERM, SIGHUP, SIGKILL));

TEST_P(EndedBySignal, LeavesNothingBehind) {
  Session debug(kBehave);
  startSpinning(debug);
  ::kill(debug.process().pid(), GetParam());
  EXPECT_EQ(debug.process().wait().status(), 128 + GetParam());
}

TEST(Lifetime, AKilledGdbIsReportedAndTheSessionGoesOn) {
  Session debug(kBehave);
  startSpinning(debug);
  std::vector<pid_t> gdbs = debug.descendants("gdb");
  if (gdbs.empty()) gdbs = debug.descendants("cuda-gdb");
  ASSERT_FALSE(gdbs.empty());
  for (const pid_t gdb : gdbs) ::kill(gdb, SIGKILL);
  debug.readUntil("ended unexpectedly");
  EXPECT_THAT(debug("run spin"), debug.stopsAt("SPIN"));
}

TEST(Lifetime, AKernelThatNeverEndsDoesNotHoldUpTheStopsBeforeItsWait) {
  if (testDevice() != "virtual") GTEST_SKIP() << "a card's launches are not checked beforehand";
  Session debug(kBehave);
  debug("start spin");
  debug.send("continue");
  debug.readUntil("waits for a value that none of its threads writes");
  ::kill(debug.process().pid(), SIGTERM);
  debug.process().wait();

  Session racing(kBehave);
  racing("start race");
  EXPECT_THAT(racing("continue"), AllOf(HasSubstr("race: "), racing.stopsAt("RACE")));
}

TEST(Faults, AFailedAssertionStopsOnItsLineInItsThread) {
  Session debug(kBehave);
  debug("run assert");
  EXPECT_THAT(debug("continue"), AllOf(HasSubstr("assertion: "), debug.stopsAt("ASSERT"),
                                       HasSubstr("thread (5,0,0) in insist (limit=5)")));
  EXPECT_THAT(debug("continue"), HasSubstr("The program exited"));
}

TEST(Faults, AHostCrashStopsOnItsLine) {
  Session debug(kBehave);
  EXPECT_THAT(debug("run crash"), AllOf(debug.stopsAt("CRASH"), HasSubstr("host-access: ")));
  EXPECT_THAT(debug("continue"), HasSubstr("ended by SIGSEGV"));
}

TEST(Faults, ARefusedLaunchStopsOnItsLine) {
  Session debug(kBehave);
  EXPECT_THAT(debug("run refused"), AllOf(HasSubstr("api-error: "), HasSubstr("insist<<<")));
  EXPECT_THAT(debug("continue"), HasSubstr("launched no kernel"));
}

}  // namespace
}  // namespace warpstep::test
