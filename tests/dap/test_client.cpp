#include "test_client.h"

#include <gtest/gtest.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/text.h"

namespace warpstep::test {
namespace {

using namespace std::chrono_literals;

constexpr int kMillisecondsOfSilence = 400'000;
constexpr const char* kMarkVariable = "WARPSTEP_TEST_MARK";

fs::path freshLog() {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  std::string name = std::string(test.test_suite_name()) + "." + test.name() + ".log";
  std::ranges::replace(name, '/', '.');
  fs::path log = warpstepProgram().parent_path().parent_path() / "dap-logs" / name;
  static fs::path previous;
  if (std::exchange(previous, log) != log) writeFile(log, "");
  return log;
}

}  // namespace

TestClient::TestClient(const Environment& environment) {
  static int count = 0;
  mark_ = std::to_string(::getpid()) + "-" + std::to_string(++count) + ".";
  Command command = warpstepCommand({"dap"});
  for (const auto& [name, value] : environment) command.environment[name] = value;
  command.environment[kMarkVariable] = mark_;
  command.environment["WARPSTEP_DAP_LOG"] = freshLog();
  adapter_.emplace(command,
                   SpawnOptions{.descriptors = {input_.reader.get(), replies_.writer.get(), 2}});
  input_.reader.reset();
  replies_.writer.reset();
  std::signal(SIGPIPE, SIG_IGN);
}

TestClient::~TestClient() {
  closeInput();
  replies_.reader.reset();
  const std::optional<Termination> ended = adapter_->waitFor(60s);
  EXPECT_TRUE(ended && ended->signal == 0) << "the adapter hung or crashed";
  // The kernel may take a moment to clear away what has been killed.
  for (int tries = 0; tries < 500 && !processes().empty(); ++tries)
    std::this_thread::sleep_for(20ms);
  for (const auto& [pid, name] : processes()) ADD_FAILURE() << name << " was left running";
}

std::map<pid_t, std::string> TestClient::processes() const {
  std::map<pid_t, std::string> found;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    const std::optional<pid_t> pid = parseInteger<pid_t>(entry.path().filename().string());
    try {
      if (pid && contains(readFile(entry.path() / "environ"), kMarkVariable + ("=" + mark_))) {
        found[*pid] = trim(readFile(entry.path() / "comm"));
      }
    } catch (const std::exception&) {
      continue;  // It has ended, or is another user's.
    }
  }
  return found;
}

void TestClient::sendRaw(std::string_view bytes) const {
  writeAll(input_.writer.get(), bytes);
}

int TestClient::send(const std::string& command, const Json& arguments) {
  const Json message{
      {"seq", ++lastRequest_}, {"type", "request"}, {"command", command}, {"arguments", arguments}};
  sendRaw(frameMessage(message.dump()));
  return lastRequest_;
}

void TestClient::receive(const std::string& awaited) {
  std::string bytes;
  pollfd replies{replies_.reader.get(), POLLIN};
  if (::poll(&replies, 1, kMillisecondsOfSilence) == 0 || !readSome(replies.fd, bytes)) {
    throw Error("no " + awaited + " came. The console has:\n" + output("console") +
                output("important") + output("stderr"));
  }
  splitter_.append(bytes);
  while (const std::optional<std::string> content = splitter_.next()) {
    const Json message = Json::parse(*content);
    if (message["event"] == "output") {
      output_[message["body"]["category"].text()] += message["body"]["output"].text();
    } else {
      untaken_.push_back(message);
    }
  }
}

Json TestClient::take(const std::string& awaited, const std::function<bool(const Json&)>& matches) {
  auto found = untaken_.end();
  while ((found = std::ranges::find_if(untaken_, matches)) == untaken_.end()) receive(awaited);
  Json message = *found;
  untaken_.erase(found);
  return message;
}

Json TestClient::response(int request) {
  return take("response", [&](const Json& message) { return message["request_seq"] == request; });
}

Json TestClient::request(const std::string& command, const Json& arguments) {
  const Json answer = response(send(command, arguments));
  if (!answer["success"].boolean()) throw Error(command + " failed: " + answer["message"].text());
  return answer["body"];
}

std::string TestClient::failure(const std::string& command, const Json& arguments) {
  const Json answer = response(send(command, arguments));
  if (answer["success"].boolean()) throw Error(command + " succeeded: " + answer.dump());
  return answer["body"]["error"]["format"].text();
}

Json TestClient::event(const std::string& name) {
  return take(name, [&](const Json& message) {
    if (message["event"] == "terminated" && name != "terminated") {
      throw Error("the session ended before " + name + ":\n" + output("console") +
                  output("important") + output("stdout") + output("stderr"));
    }
    return message["event"] == name;
  })["body"];
}

Json TestClient::reverseRequest() {
  return take("request", [](const Json& message) { return message["type"] == "request"; });
}

bool TestClient::hasEvent(const std::string& name) const {
  return std::ranges::any_of(untaken_, [&](const Json& it) { return it["event"] == name; });
}

void TestClient::awaitOutput(const std::string& category, const std::string& text) {
  while (!contains(output(category), text)) {
    if (hasEvent("terminated")) event(text);
    receive(text);
  }
}

Json TestClient::initialize(const Json& traits) {
  Json capabilities = request("initialize", Json{{"adapterID", "warpstep"}}.with(traits));
  event("initialized");
  return capabilities;
}

Json TestClient::configuration(const fs::path& program, const Json& attributes) {
  return Json{{"program", program.string()}, {"device", testDevice()}}.with(attributes);
}

void TestClient::start(const Json& configuration, const fs::path& source,
                       const std::vector<std::string>& markers) {
  initialize({{"supportsProgressReporting", true}, {"supportsInvalidatedEvent", true}});
  request("launch", configuration);
  std::vector<Json> breakpoints;
  breakpoints.reserve(markers.size());
  for (const std::string& marker : markers) breakpoints.push_back(breakpointAt(source, marker));
  if (!markers.empty()) setBreakpoints(source, breakpoints);
  request("configurationDone");
}

std::vector<Json> TestClient::setBreakpoints(const fs::path& source,
                                             const std::vector<Json>& breakpoints) {
  return request("setBreakpoints", {{"source", Json{{"path", source.string()}}},
                                    {"breakpoints", breakpoints}})["breakpoints"]
      .items();
}

Json TestClient::awaitStop() {
  Json stop = event("stopped");
  threadId_ = stop["threadId"].integerOr(0);
  frame_ = request("stackTrace", {{"threadId", threadId_}})["stackFrames"].items().at(0);
  return stop;
}

Json TestClient::step(const std::string& command) {
  request(command, {{"threadId", threadId_}});
  return awaitStop();
}

std::string TestClient::evaluate(const std::string& expression, const std::string& context) {
  return request("evaluate", {{"expression", expression},
                              {"frameId", frame_["id"]},
                              {"context", context}})["result"]
      .text();
}

std::map<std::string, Json> TestClient::scope(const std::string& name) {
  std::map<std::string, Json> variables;
  for (const Json& scope : request("scopes", {{"frameId", frame_["id"]}})["scopes"].items()) {
    if (scope["name"] != name) continue;
    const Json listed = request("variables", {{"variablesReference", scope["variablesReference"]}});
    for (const Json& variable : listed["variables"].items()) {
      variables[variable["name"].text()] = variable;
    }
  }
  return variables;
}

int TestClient::awaitExit() {
  const int status = event("exited")["exitCode"].integerOr(-1);
  event("terminated");
  return status;
}

fs::path talkProgram() {
  return stagedCopy("dap/programs/talk.cu");
}

Json breakpointAt(const fs::path& source, std::string_view marker) {
  return {{"line", lineOf(source, marker)}};
}

Json list(std::initializer_list<Json> items) {
  return Json::arrayOf(items);
}

}  // namespace warpstep::test
