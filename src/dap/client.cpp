#include "dap/client.h"

#include <fcntl.h>

#include <cstdlib>

#include "base/error.h"
#include "base/message_framing.h"

namespace warpstep::dap {

ClientTraits::ClientTraits(const Json& arguments)
    : firstLine(arguments["linesStartAt1"].booleanOr(true) ? 1 : 0),
      firstColumn(arguments["columnsStartAt1"].booleanOr(true) ? 1 : 0),
      pathsAreUris(arguments["pathFormat"].textOr("path") == "uri"),
      showsProgress(arguments["supportsProgressReporting"].booleanOr(false)),
      hasTerminal(arguments["supportsRunInTerminalRequest"].booleanOr(false)),
      takesInvalidation(arguments["supportsInvalidatedEvent"].booleanOr(false)) {}

Client::Client(int descriptor) : descriptor_(descriptor) {
  if (const char* file = std::getenv("WARPSTEP_DAP_LOG")) log_ = openLog(file);
}

UniqueFd openLog(const fs::path& file) {
  UniqueFd log(::open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!log) throw systemError("cannot write the log " + file.string());
  return log;
}

void Client::log(std::string_view direction, const std::string& message) {
  if (log_) writeAll(log_.get(), std::string(direction) + message + "\n");
}

int Client::send(const Json& message) {
  const std::lock_guard lock(sending_);
  const std::string text = message.with({{"seq", ++lastNumber_}}).dump();
  log("-> ", text);
  // A client that has gone is noticed at the end of its input.
  writeAll(descriptor_, frameMessage(text));
  return lastNumber_;
}

void Client::respond(int requestNumber, const std::string& command, const Json& body) {
  send({{"type", "response"},
        {"request_seq", requestNumber},
        {"command", command},
        {"success", true},
        {"body", body}});
}

void Client::refuse(int requestNumber, const std::string& command, const std::exception& error,
                    std::string_view token) {
  const std::string text = describe(error);
  const auto* placed = dynamic_cast<const RequestError*>(&error);
  const Json details{{"id", static_cast<int>(placed != nullptr ? placed->failure : Failure::Other)},
                     {"format", text},
                     {"showUser", placed != nullptr && placed->showUser}};
  send({{"type", "response"},
        {"request_seq", requestNumber},
        {"command", command},
        {"success", false},
        {"message", token.empty() ? Json(text) : Json(token)},
        {"body", Json{{"error", details}}}});
}

void Client::event(std::string_view name, const Json& body) {
  send({{"type", "event"}, {"event", name}, {"body", body}});
}

void Client::output(std::string_view category, std::string_view text) {
  event("output", {{"category", category}, {"output", text}});
}

void Client::say(std::string_view sentence) {
  output("console", std::string(sentence) + (sentence.ends_with('\n') ? "" : "\n"));
}

void Client::invalidateVariables() {
  if (traits.takesInvalidation) event("invalidated", {{"areas", std::vector<Json>{"variables"}}});
}

int Client::ask(std::string_view command, const Json& arguments) {
  return send({{"type", "request"}, {"command", command}, {"arguments", arguments}});
}

void Client::takeResponse(const Json& response) {
  if (response["success"].booleanOr(true)) return;
  const std::lock_guard lock(refusalsMutex_);
  refusals_[response["request_seq"].integerOr(0)] = response["message"].textOr("no reason given");
}

std::optional<std::string> Client::refusalOf(int requestNumber) {
  const std::lock_guard lock(refusalsMutex_);
  const auto found = refusals_.find(requestNumber);
  return found == refusals_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace warpstep::dap
