#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/files.h"
#include "base/json.h"
#include "base/unique_fd.h"

namespace warpstep::dap {

/// What the client said of itself in `initialize`.
struct ClientTraits {
  ClientTraits() = default;
  explicit ClientTraits(const Json& arguments);

  int firstLine = 1;
  int firstColumn = 1;
  bool pathsAreUris = false;
  bool showsProgress = false;
  bool hasTerminal = false;
  bool takesInvalidation = false;
};

/// The `id` of an error response, by which a client can offer a cure. The numbers are fixed.
enum class Failure { Other = 1, Build = 2, NoToolkit = 3, ThreadFinished = 4 };

/// The editor at the other end. Any thread may send to it.
class Client {
 public:
  /// Appends all traffic to the file that WARPSTEP_DAP_LOG names, if it is set.
  explicit Client(int descriptor);

  /// Set before any other thread reads it.
  ClientTraits traits;

  void respond(int requestNumber, const std::string& command, const Json& body);
  /// `token` is the short form that the protocol gives some failures, such as "cancelled".
  void refuse(int requestNumber, const std::string& command, const std::exception& error,
              std::string_view token = {});
  void event(std::string_view name, const Json& body = {});

  void output(std::string_view category, std::string_view text);
  /// A line of warpstep's own in the debug console.
  void say(std::string_view sentence);

  /// After a change that may show in other variables than the one changed.
  void invalidateVariables();

  /// Sends a request of our own and returns its number.
  int ask(std::string_view command, const Json& arguments);
  void logReceived(const Json& message) { log("<- ", message.dump()); }
  void takeResponse(const Json& response);
  /// Why the client turned down that request, if it has.
  std::optional<std::string> refusalOf(int requestNumber);

 private:
  int send(const Json& message);
  void log(std::string_view direction, const std::string& message);

  const int descriptor_;
  UniqueFd log_;
  std::mutex sending_;
  int lastNumber_ = 0;
  std::mutex refusalsMutex_;
  std::map<int, std::string> refusals_;
};

/// Opens a file for appending. Throws Error.
UniqueFd openLog(const fs::path& file);

/// An error with its place in the response.
struct RequestError : std::runtime_error {
  RequestError(const std::string& text, Failure failure, bool showUser)
      : std::runtime_error(text), failure(failure), showUser(showUser) {}

  Failure failure;
  bool showUser;
};

}  // namespace warpstep::dap
