#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "dap/requests/requests.h"
#include "debug/views/readable_memory.h"

namespace warpstep::dap {
namespace {

using debug::Scope;
using debug::Variable;

/// For a client that asks for a whole array, having no pages.
constexpr size_t kMostChildren = 10'000;
constexpr size_t kMostMemoryBytes = size_t{16} << 20;

struct ScopesArguments {
  explicit ScopesArguments(const Json& json) : frameId(optionalInteger(json["frameId"])) {}

  std::optional<int> frameId;
};

struct VariablesArguments {
  explicit VariablesArguments(const Json& json)
      : reference(static_cast<int>(json["variablesReference"].integer())),
        filter(json["filter"].textOr("")),
        first(std::max(json["start"].integerOr(0), 0)),
        count(std::max(json["count"].integerOr(0), 0)) {}

  int reference;
  std::string filter;
  size_t first;
  size_t count;  ///< 0 for all.
};

struct SetVariableArguments {
  explicit SetVariableArguments(const Json& json)
      : reference(static_cast<int>(json["variablesReference"].integer())),
        name(json["name"].text()),
        value(json["value"].text()) {}

  int reference;
  std::string name;
  std::string value;
};

struct SetExpressionArguments {
  explicit SetExpressionArguments(const Json& json)
      : frameId(optionalInteger(json["frameId"])),
        expression(json["expression"].text()),
        value(json["value"].text()) {}

  std::optional<int> frameId;
  std::string expression;
  std::string value;
};

struct ReadMemoryArguments {
  explicit ReadMemoryArguments(const Json& json)
      : count(std::min<size_t>(json["count"].integer(0, INT64_MAX), kMostMemoryBytes)) {
    const std::string reference = json["memoryReference"].text();
    const auto start = parseInteger<uint64_t>(reference, reference.starts_with("0x") ? 16 : 10);
    if (!start) json["memoryReference"].reject("an address");
    address = *start + (json["offset"].isNull() ? 0 : json["offset"].integer(INT64_MIN, INT64_MAX));
  }

  uint64_t address = 0;
  size_t count;
};

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const size_t size = std::min<size_t>(3, bytes.size() - at);
    uint32_t group = 0;
    for (size_t i = 0; i < size; ++i) group |= static_cast<uint8_t>(bytes[at + i]) << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i) text += i <= size ? kDigits[group >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

class Variables {
 public:
  Variables(Client& client, Debuggee& debuggee, References& references)
      : client_(client), debuggee_(debuggee), references_(references) {}

  Result scopes(const ScopesArguments& arguments) const {
    const debug::FrameId frame = references_.frame(arguments.frameId);
    debug::Inspector& inspector = debuggee_.stopped().inspector(frame.thread);
    std::vector<Json> scopes = {scope("Locals", frame, {Scope::Arguments, Scope::Locals})
                                    .with({{"presentationHint", "locals"}})};
    if (frame.thread == debug::kFocusedThread) {
      if (!inspector.variables(frame, Scope::Shared).empty()) {
        scopes.push_back(scope("Shared", frame, {Scope::Shared}));
      }
      scopes.push_back(scope("Built-ins", frame, {Scope::Builtins}));
    }
    scopes.push_back(scope("Globals", frame, {Scope::Globals}).with({{"expensive", true}}));
    return {Json{{"scopes", scopes}}};
  }

  Result variables(const VariablesArguments& arguments) const {
    Container& container = references_.container(arguments.reference);
    const bool isFilteredOut = arguments.filter == (container.isArray ? "named" : "indexed");
    const auto describeChild = [&](const Variable& child) {
      return references_.describe(child, container.frame, "value")
          .with({{"name", child.name},
                 {"evaluateName", child.expression.empty() ? Json() : child.expression}});
    };
    const std::vector<Variable> children =
        isFilteredOut ? std::vector<Variable>() : list(container, arguments.first, arguments.count);
    return {Json{{"variables", Json::arrayOf(children, describeChild)}}};
  }

  Result setVariable(const SetVariableArguments& arguments) const {
    Container& container = references_.container(arguments.reference);
    if (!container.expressions.contains(arguments.name)) list(container, 0, 0);
    const auto found = container.expressions.find(arguments.name);
    if (found == container.expressions.end()) throw Error("there is no `" + arguments.name + "`");
    if (found->second.empty()) throw Error("`" + arguments.name + "` cannot be changed");
    return assign(container.frame, found->second, arguments.value);
  }

  Result setExpression(const SetExpressionArguments& arguments) const {
    return assign(references_.frame(arguments.frameId), arguments.expression, arguments.value);
  }

  Result readMemory(const ReadMemoryArguments& arguments) const {
    const std::string bytes =
        debug::readWhatIsReadable(debug::memoryOf(debuggee_.stopped(), references_.stoppedThread()),
                                  arguments.address, arguments.count);
    return {Json{{"address", fmt::format("{:#x}", arguments.address)},
                 {"data", base64(bytes)},
                 {"unreadableBytes", arguments.count - bytes.size()}}};
  }

 private:
  Json scope(const char* name, debug::FrameId frame, const std::vector<Scope>& parts) const {
    const auto children = [&debuggee = debuggee_, frame, parts](size_t first, size_t count) {
      std::vector<Variable> page;
      size_t index = 0;
      for (const Scope part : parts) {
        for (Variable& variable :
             debuggee.stopped().inspector(frame.thread).variables(frame, part)) {
          if (index++ >= first && page.size() < count) page.push_back(std::move(variable));
        }
      }
      return page;
    };
    return {{"name", name},
            {"variablesReference", references_.add({frame, false, SIZE_MAX, children})},
            {"expensive", false}};
  }

  static std::vector<Variable> list(Container& container, size_t first, size_t count) {
    if (first >= container.count) return {};
    count = std::min({count != 0 ? count : kMostChildren, kMostChildren, container.count - first});
    std::vector<Variable> children = container.children(first, count);
    for (const Variable& child : children)
      container.expressions.emplace(child.name, child.expression);
    return children;
  }

  Result assign(debug::FrameId frame, const std::string& target, const std::string& value) const {
    debug::Inspector& inspector = debuggee_.stopped().inspector(frame.thread);
    inspector.evaluate(frame, "(" + target + ") = (" + value + ")");
    return {references_.describe(inspector.evaluate(frame, target), frame, "value"),
            [&client = client_] { client.invalidateVariables(); }};
  }

  Client& client_;
  Debuggee& debuggee_;
  References& references_;
};

}  // namespace

void addVariableRequests(Dispatcher& dispatcher, Client& client, Debuggee& debuggee,
                         References& references) {
  dispatcher.declare({{"supportsSetVariable", true},
                      {"supportsSetExpression", true},
                      {"supportsReadMemoryRequest", true}});
  const Variables variables(client, debuggee, references);
  dispatcher.on("scopes", variables, &Variables::scopes);
  dispatcher.on("variables", variables, &Variables::variables);
  dispatcher.on("setVariable", variables, &Variables::setVariable);
  dispatcher.on("setExpression", variables, &Variables::setExpression);
  dispatcher.on("readMemory", variables, &Variables::readMemory);
}

}  // namespace warpstep::dap
