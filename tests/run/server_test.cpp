// What a debugger relies on.

#include "vgpu/runtime/server.h"

#include <condition_variable>
#include <csignal>
#include <cstring>

#include "base/mailbox.h"
#include "running.h"

namespace warpstep::vgpu {
namespace {

using testing::ElementsAre;

Command commandFor(const Server& server, const std::string& program, const std::string& scenario) {
  return {.arguments = {test::builtProgram(program), scenario},
          .environment = server.environment()};
}

TEST(Server, TheHookRunsEachLaunchWhileMemoryCanBeRead) {
  int modules = 0;
  std::vector<int> numbers;
  const Server server({.runLaunch =
                           [&](const LaunchRequest& request, pid_t, const std::stop_token& cancel) {
                             uint64_t address = 0;
                             std::memcpy(&address, request.arguments.data(), sizeof address);
                             server.memory()->read(address, std::as_writable_bytes(std::span(
                                                                &numbers.emplace_back(), 1)));
                             return runLaunch(request, cancel);
                           },
                       .onModule = [&](const auto&) { ++modules; }});
  EXPECT_EQ(capture(commandFor(server, "runtime_api.cu", "capture")).output, "done\n");
  EXPECT_EQ(modules, 1);
  EXPECT_THAT(numbers, ElementsAre(0, 1, 10, 101, 1010, 10102));
}

TEST(Server, TellsOfEachFailedCall) {
  std::vector<std::string> names;
  const Server server(
      {.onFailedCall = [&](const FailedCall& call) { names.push_back(call.name); }});
  capture(commandFor(server, "process_life.cu", "checked"));
  EXPECT_THAT(names, ElementsAre("the launch of twice", "cudaMalloc", "cudaSetDevice"));
}

TEST(Server, EndsWhileALaunchIsHeld) {
  for (const bool killsFirst : {true, false}) {
    Mailbox<pid_t> launches;
    const auto hold = [&](const LaunchRequest&, pid_t thread, const std::stop_token& cancel) {
      launches.put(thread);
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any().wait(lock, cancel, [] { return false; });
      return LaunchResult{.wasCancelled = true};
    };
    auto server = std::make_unique<Server>(ServerOptions{.runLaunch = hold});
    Process program(commandFor(*server, "process_life.cu", "endless"),
                    {.descriptors = {-1, -1, -1}});
    EXPECT_EQ(launches.take(), program.pid());
    if (killsFirst) program.signal(SIGKILL);
    server.reset();
    EXPECT_FALSE(program.wait().succeeded());
  }
}

}  // namespace
}  // namespace warpstep::vgpu
