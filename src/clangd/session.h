#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/json.h"
#include "base/mailbox.h"
#include "clangd/installation.h"

namespace warpstep::clangd {

/// Work for the one thread that owns the sessions.
using Tasks = Mailbox<std::function<void()>>;

/// The `kind` of what stands in for a part of a syntax tree that nests deeper than JSON may.
inline constexpr std::string_view kPrunedNode = "Pruned";
std::string pruneDeepNodes(std::string_view json);

bool isError(const Json& diagnostic);

/// A running clangd. If it dies another takes its place, with the same files and open requests.
/// All calls and callbacks are on the thread that runs `tasks`, which must stop before this goes.
class Session {
 public:
  struct Options {
    Installation clangd;
    Json initialization;   ///< The parameters of `initialize`.
    bool indexes = false;  ///< Whether every file with a command is indexed in the background.
    std::function<void(const Json& result)> onStart;
    /// Gets clangd's notifications and requests.
    std::function<void(const std::string& method, const Json& message)> onMessage;
    /// clangd keeps dying. The next `show` tries again.
    std::function<void(const std::string& reason)> onGiveUp;
  };
  /// Gets the whole response, which has a `result` or an `error`.
  using Reply = std::function<void(const Json& response)>;

  Session(Options options, Tasks& tasks);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  void setCommand(const fs::path& file, const fs::path& folder, std::vector<std::string> arguments);
  /// Opens the file, or replaces its text.
  void show(const fs::path& file, std::string_view text, int version);
  void close(const fs::path& file);
  bool shows(const fs::path& file) const { return documents_.contains(file); }

  /// Returns the number by which to cancel it.
  int request(const std::string& method, const Json& params, Reply reply);
  void notify(const std::string& method, const Json& params);
  /// The answer to one of clangd's own requests.
  void respond(const Json& response);

 private:
  class Connection;
  struct Pending {
    Json message;
    Reply reply;
    bool isRepeat = false;
  };

  void start();
  void receive(const Json& message);
  void recover();
  void send(const Json& message);
  void sendCommand(const fs::path& file);

  Options options_;
  Tasks& tasks_;
  std::map<fs::path, Json> commands_;
  std::map<fs::path, Json> documents_;
  std::map<int, Pending> pending_;
  int lastId_ = 0;
  std::deque<std::chrono::steady_clock::time_point> deaths_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace warpstep::clangd
