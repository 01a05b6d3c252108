#pragma once

#include <deque>
#include <functional>
#include <map>
#include <ostream>
#include <string>

#include "base/json.h"
#include "base/message_framing.h"
#include "support/cases.h"

namespace warpstep {

inline void PrintTo(const Json& json, std::ostream* stream) {
  *stream << json.dump();
}

}  // namespace warpstep

namespace warpstep::test {

/// An editor that drives `warpstep dap`. Waits throw Error if the adapter ends or stays silent.
/// The traffic is kept in build/dap-logs, where a later step checks it against the protocol.
class TestClient {
 public:
  explicit TestClient(const Environment& environment = {});
  /// Closes the adapter's input, and fails the test if any process outlives that.
  ~TestClient();

  void sendRaw(std::string_view bytes) const;
  int send(const std::string& command, const Json& arguments = {});
  Json response(int request);
  /// The body of the response, which must be a success.
  Json request(const std::string& command, const Json& arguments = {});
  /// The text of the response, which must be a failure.
  std::string failure(const std::string& command, const Json& arguments = {});
  /// The body of the oldest event of this name that was not taken yet.
  Json event(const std::string& name);
  /// The next request from the adapter.
  Json reverseRequest();
  bool hasEvent(const std::string& name) const;

  /// All `output` events of a category so far.
  const std::string& output(const std::string& category) { return output_[category]; }
  void awaitOutput(const std::string& category, const std::string& text);

  Json initialize(const Json& traits = {});
  /// Adds `program` and the tests' device to the configuration.
  static Json configuration(const fs::path& program, const Json& attributes = {});
  /// Initialises, launches, sets a breakpoint on each marked line of `source`, and starts.
  void start(const Json& configuration, const fs::path& source = {},
             const std::vector<std::string>& markers = {});
  std::vector<Json> setBreakpoints(const fs::path& source, const std::vector<Json>& breakpoints);

  /// Waits for a `stopped` event, and notes its thread and innermost frame.
  Json awaitStop();
  Json step(const std::string& command);
  int threadId() const { return threadId_; }
  const Json& frame() const { return frame_; }
  std::string evaluate(const std::string& expression, const std::string& context = "watch");
  /// By name. Empty if the frame has no such scope.
  std::map<std::string, Json> scope(const std::string& name);
  int awaitExit();

  void closeInput() { input_.writer.reset(); }
  Process& adapter() { return *adapter_; }
  /// The adapter and all that it started, by name.
  std::map<pid_t, std::string> processes() const;

 private:
  Json take(const std::string& awaited, const std::function<bool(const Json&)>& matches);
  void receive(const std::string& awaited);

  std::string mark_;
  Pipe input_ = makePipe();
  Pipe replies_ = makePipe();
  std::optional<Process> adapter_;
  MessageSplitter splitter_;
  std::deque<Json> untaken_;
  std::map<std::string, std::string> output_;
  int lastRequest_ = 0;
  int threadId_ = 0;
  Json frame_;
};

/// The copy of tests/dap/programs/talk.cu.
fs::path talkProgram();

/// {"line": the line of `marker`}
Json breakpointAt(const fs::path& source, std::string_view marker);

Json list(std::initializer_list<Json> items);

}  // namespace warpstep::test
