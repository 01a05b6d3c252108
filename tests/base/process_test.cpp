#include "base/process.h"

#include <gtest/gtest.h>

#include <csignal>
#include <thread>

#include "base/error.h"

namespace warpstep {
namespace {

using namespace std::chrono_literals;

TEST(Capture, KeepsStreamsStatusAndEnvironment) {
  const Captured result = capture(
      {.arguments = {"sh", "-c", "cat; echo $WORD >&2; exit 3"}, .environment = {{"WORD", "it's"}}},
      {.input = "typed"});
  EXPECT_EQ(result.output, "typed");
  EXPECT_EQ(result.errors, "it's\n");
  EXPECT_EQ(result.termination.status(), 3);
}

TEST(Capture, ThrowsWhenItCannotStartOrIsCutShort) {
  EXPECT_THROW(capture({{"/no/such/program"}}), Error);
  EXPECT_THROW(capture({{"sleep", "600"}}, {.limit = 10ms}), Error);
  std::stop_source cancel;
  cancel.request_stop();
  EXPECT_THROW(capture({{"sleep", "600"}}, {.cancel = cancel.get_token()}), Error);
}

TEST(Process, OutlivesTheThreadThatStartedItButNotItsOwner) {
  std::optional<Process> child;
  std::jthread([&] { child.emplace(Command{{"sleep", "600"}}); }).join();
  EXPECT_FALSE(child->waitFor(20ms));
  const pid_t pid = child->pid();
  child.reset();
  EXPECT_EQ(::kill(pid, 0), -1);
}

}  // namespace
}  // namespace warpstep
