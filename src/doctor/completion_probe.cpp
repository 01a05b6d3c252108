#include "doctor/completion_probe.h"

#include <poll.h>

#include "base/error.h"
#include "base/json.h"
#include "base/message_framing.h"
#include "base/text.h"

namespace warpstep::doctor {
namespace {

constexpr int kPatienceMilliseconds = 120000;
constexpr int kErrorSeverity = 1;

class Client {
 public:
  explicit Client(const Command& server)
      : server_(server, {.descriptors = {input_.reader.get(), output_.writer.get(), -1}}) {
    input_.reader.reset();
    output_.writer.reset();
  }

  void notify(const char* method, const Json& params, const Json& id = {}) const {
    const Json message = {{"jsonrpc", "2.0"}, {"id", id}, {"method", method}, {"params", params}};
    writeAll(input_.writer.get(), frameMessage(message.dump()));
  }

  Json request(const char* method, const Json& params) {
    notify(method, params, ++lastId_);
    while (true) {
      const Json message = next();
      if (message["method"].isNull() && message["id"] == Json(lastId_)) return message["result"];
    }
  }

  Json notification(const char* method) {
    while (true) {
      const Json message = next();
      if (message["method"] == Json(method)) return message["params"];
    }
  }

 private:
  /// The server shows a message only when its set-up is wrong.
  Json next() {
    std::optional<std::string> content = splitter_.next();
    for (; !content; content = splitter_.next()) {
      pollfd output{output_.reader.get(), POLLIN};
      std::string bytes;
      if (::poll(&output, 1, kPatienceMilliseconds) == 0 || !readSome(output.fd, bytes)) {
        throw Error("`warpstep lsp` does not answer");
      }
      splitter_.append(bytes);
    }
    Json message = Json::parse(*content);
    if (message["method"] == Json("window/showMessage")) {
      throw Error(replaceAll(message["params"]["message"].text(), "warpstep: ", ""));
    }
    return message;
  }

  Pipe input_ = makePipe();
  Pipe output_ = makePipe();
  Process server_;
  MessageSplitter splitter_;
  int lastId_ = 0;
};

std::string uriOf(const fs::path& file) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string uri = "file://";
  for (const unsigned char c : file.native()) {
    const bool isPlain = std::isalnum(c) != 0 || c == '/' || c == '.' || c == '-';
    uri += isPlain ? std::string(1, static_cast<char>(c))
                   : std::string{'%', kDigits[c / 16], kDigits[c % 16]};
  }
  return uri;
}

}  // namespace

void requireCompletion(const Command& server, const fs::path& file, TextPosition position,
                       std::string_view wanted) {
  Client client(server);
  client.request("initialize",
                 {{"capabilities", Json::emptyObject()}, {"rootUri", uriOf(file.parent_path())}});
  client.notify("initialized", Json::emptyObject());
  const Json document = {{"uri", uriOf(file)}};
  client.notify(
      "textDocument/didOpen",
      {{"textDocument",
        document.with({{"languageId", "cuda-cpp"}, {"version", 1}, {"text", readFile(file)}})}});
  for (const Json& diagnostic :
       client.notification("textDocument/publishDiagnostics")["diagnostics"].items()) {
    if (diagnostic["severity"].integerOr(kErrorSeverity) != kErrorSeverity) continue;
    throw Error("a correct program is marked as wrong: " + diagnostic["message"].text());
  }
  const Json offers = client.request(
      "textDocument/completion",
      {{"textDocument", document},
       {"position", Json{{"line", position.line}, {"character", position.character}}}});
  for (const Json& offer : (offers.isArray() ? offers : offers["items"]).items()) {
    if (trim(offer["label"].text()) == wanted) return;
  }
  throw Error("completion does not offer `" + std::string(wanted) + "`");
}

}  // namespace warpstep::doctor
