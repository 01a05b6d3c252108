#include "debug/host/gdb_inspector.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/lists.h"
#include "base/text.h"
#include "debug/host/gdb_machine.h"
#include "debug/host/gdb_memory.h"
#include "debug/host/gdb_text.h"
#include "debug/host/library_values.h"
#include "debug/views/value_text.h"
#include "ptx/dwarf/names.h"

namespace warpstep::debug {
namespace {

constexpr int kMaxFrames = 10'000;
/// What is shown of a container that a pretty-printer lists without saying its length.
constexpr size_t kMaxPrintedChildren = 1000;

bool isPointerType(std::string_view type) {
  return type.ends_with('*') || type.ends_with("* const") || type.ends_with("* restrict");
}

/// Whether evaluating the expression again could change the program.
bool mayHaveEffects(std::string_view expression) {
  for (size_t at = 1; at < expression.size(); ++at) {
    const auto before = static_cast<unsigned char>(expression[at - 1]);
    if (expression[at] == '(' && (std::isalnum(before) != 0 || before == '_')) return true;
  }
  return contains(expression, "=") || contains(expression, "++") || contains(expression, "--");
}

std::optional<size_t> printedLength(std::string_view summary) {
  for (const std::string_view lead : {" of length ", " with "}) {
    const size_t at = summary.find(lead);
    if (at == std::string_view::npos) continue;
    const std::string_view rest = summary.substr(at + lead.size());
    return parseInteger<size_t>(rest.substr(0, rest.find_first_of(", ")));
  }
  return std::nullopt;
}

}  // namespace

void GdbInspector::select(FrameId frame) {
  if (frame.thread == kFocusedThread) {
    if (!selectGpuThread) throw Error("no kernel is stopped");
    selectGpuThread();
  } else {
    host_.gdb().execute(fmt::format("-thread-select {}", frame.thread));
  }
  host_.gdb().execute(fmt::format("-stack-select-frame {}", frame.level));
}

std::vector<Thread> GdbInspector::threads() {
  std::vector<Thread> threads;
  const gdb::Value info = host_.gdb().execute("-thread-info");
  for (const gdb::Value& thread : info["threads"].items) {
    threads.push_back({thread["id"].integer(),
                       fmt::format("host thread {} ({})", thread["id"].text, thread["name"].text)});
  }
  return threads;
}

ThreadId GdbInspector::threadOfTask(pid_t task) {
  const gdb::Value info = host_.gdb().execute("-thread-info");
  for (const gdb::Value& thread : info["threads"].items) {
    if (contains(thread["target-id"].text, fmt::format("LWP {})", task))) {
      return thread["id"].integer();
    }
  }
  return 1;
}

gdb::Value GdbInspector::describeStack(ThreadId thread) {
  select({thread});
  return host_.gdb().execute(fmt::format("-stack-list-frames 0 {}", kMaxFrames))["stack"];
}

std::vector<Frame> GdbInspector::stack(ThreadId thread) {
  std::vector<Frame> frames;
  for (const gdb::Value& described : describeStack(thread).items) {
    Frame frame{.function = ptx::dwarf::withoutHiddenNamespaces(
                    std::string(functionName(described["func"].text))),
                .isUserCode = false};
    frame.address = described["addr"].number();
    if (frame.function == "??" && described.has("from")) {
      frame.function = "in " + fs::path(described["from"].text).filename().string();
    }
    if (const fs::path file = described["fullname"].text; file.is_absolute()) {
      frame.source = {code_.userPath(file), described["line"].integer()};
      // nvcc gives a kernel's stand-in on the host the kernel's own name and lines.
      const bool callsStub = !frames.empty() && contains(frames.back().function, "__device_stub_");
      const bool isStub = thread != kFocusedThread &&
                          (callsStub || isNvccs(frame.function) || code_.isKernel(frame.function));
      // A command's interpreter often has line numbers, for sources that only its builder had.
      const bool isForeign = host_.attachedProcess() != 0 && !isFile(frame.source.file);
      frame.isUserCode = !isStub && !isForeign && code_.isUserFile(frame.source.file);
    }
    frames.push_back(std::move(frame));
  }
  return frames;
}

std::vector<Variable> GdbInspector::variables(FrameId frame, Scope scope) {
  const bool onGpu = frame.thread == kFocusedThread;
  if (scope == Scope::Globals) return globals(frame);
  if (scope == Scope::Registers) {
    select(frame);
    return readRegisters(host_.gdb());
  }
  if (scope == Scope::Builtins) {
    if (!onGpu) return {};
    return lookUp(frame, {"threadIdx", "blockIdx", "blockDim", "gridDim"});
  }
  select(frame);
  std::vector<std::string> names;
  std::set<std::string> seen;
  const gdb::Value listed = host_.gdb().execute("-stack-list-variables --simple-values");
  for (const gdb::Value& variable : listed["variables"].items) {
    const std::string& name = variable["name"].text;
    const std::string& type = variable["type"].text;
    const bool isShared = contains(type, "@shared") && !isPointerType(plainType(type));
    const Scope home = variable.has("arg") ? Scope::Arguments
                       : isShared          ? Scope::Shared
                                           : Scope::Locals;
    // An outer variable that an inner one hides comes later in the list.
    if (seen.insert(name).second && home == scope && !name.starts_with("__")) names.push_back(name);
  }
  return lookUp(frame, names);
}

std::vector<Variable> GdbInspector::globals(FrameId frame) {
  std::vector<std::string> names;
  const gdb::Value found = host_.gdb().execute("-symbol-info-variables");
  for (const gdb::Value& file : found["symbols"]["debug"].items) {
    const fs::path path = file["fullname"].text;
    if (!path.is_absolute() || !code_.isUserFile(code_.userPath(path))) continue;
    for (const gdb::Value& symbol : file["symbols"].items) {
      if (!symbol["name"].text.starts_with("__")) names.push_back(symbol["name"].text);
    }
  }
  std::vector<Variable> variables = lookUp(frame, names);
  for (const std::string& name : mirror ? code_.variableNames() : std::vector<std::string>()) {
    if (holds(names, name) && std::ranges::count(variables, name, &Variable::name) == 0) {
      variables.push_back({.name = name, .value = "<look from a kernel's frame>"});
    }
  }
  return variables;
}

std::vector<Variable> GdbInspector::lookUp(FrameId frame, const std::vector<std::string>& names) {
  select(frame);
  std::vector<Variable> variables;
  for (const std::string& name : names) {
    try {
      variables.push_back(create(frame, name, name));
    } catch (const gdb::CommandError&) {
      continue;
    }
  }
  return variables;
}

Variable GdbInspector::evaluate(FrameId frame, const std::string& expression) {
  select(frame);
  if (!mayHaveEffects(expression)) {
    const std::string reached = reachable(frame, expression);
    // -var-create gives no reason for a failure, and none at all for memory that it cannot read.
    try {
      host_.gdb().execute("-data-evaluate-expression " + gdb::quote(mirrored(reached)));
    } catch (const gdb::CommandError& error) {
      if (!contains(error.what(), "max-value-size")) throw;
    }
    return create(frame, expression, reached);
  }
  // The value is kept in gdb, so that showing it does not repeat the effect.
  const std::string kept = fmt::format("$warpstep{}", objects_.size());
  const gdb::Value result =
      host_.gdb().execute("-data-evaluate-expression " +
                          gdb::quote(fmt::format("{} = ({})", kept, mirrored(expression))));
  if (mirror) mirror->keepChanges();
  if (result["value"].text == "void") return {.name = expression, .value = "void", .type = "void"};
  return create(frame, expression, kept);
}

std::string GdbInspector::reachable(FrameId frame, const std::string& expression) {
  const bool readsThroughPointer = expression.find_first_of("*[>") != std::string::npos;
  if (frame.thread == kFocusedThread || !reachDevice || !readsThroughPointer) return expression;
  const uint64_t address = addressOf(host_.gdb(), expression);
  if (address == 0) return expression;
  return reachDevice(address, sizeOf(host_.gdb(), expression), expression).value_or(expression);
}

std::string GdbInspector::mirrored(const std::string& expression) {
  return mirror ? mirror->prepare(expression) : expression;
}

Variable GdbInspector::create(FrameId frame, const std::string& name,
                              const std::string& expression) {
  if (std::exchange(objectsMadeAt_, host_.resumptions()) != host_.resumptions()) {
    for (const std::string& stale : std::exchange(objects_, {})) {
      host_.gdb().attempt("-var-delete " + stale);
    }
  }
  const gdb::Value object =
      host_.gdb().execute("-var-create - * " + gdb::quote(mirrored(expression)));
  objects_.push_back(object["name"].text);
  return describe(frame, object, name, expression);
}

Variable GdbInspector::describe(FrameId frame, const gdb::Value& object, const std::string& name,
                                const std::string& expression) {
  Variable variable{.name = name, .type = plainType(object["type"].text), .expression = expression};
  std::string text = object["value"].text;
  const bool isPrinted = object["dynamic"].text == "1";
  variable.isArray = text.starts_with('[') || object["displayhint"].text == "array";
  const bool lacksText = text.empty() || text == "{...}" || text.starts_with('[');
  if (lacksText && !expression.empty()) {
    try {
      text = host_.gdb()
                 .execute("-data-evaluate-expression " + gdb::quote(mirrored(expression)))["value"]
                 .text;
    } catch (const gdb::CommandError& error) {
      text = contains(error.what(), "max-value-size") ? "{…}" : fmt::format("<{}>", error.what());
    }
  }
  variable.value = plainValue(text, variable.type);
  // gdb has read the string of a `char*` from the host's blank pages.
  if (const auto address = mirror ? pointerValue(variable) : std::nullopt;
      address && mirror->holds(*address)) {
    variable.value = fmt::format("{:#x}", *address);
  }

  variable.childCount = object["numchild"].number();
  if (isPrinted && object["displayhint"].text != "string") {
    variable.childCount = printedLength(text).value_or(kMaxPrintedChildren);
  } else if (isPointerType(variable.type) && text == "0x0") {
    variable.childCount = 0;
  } else if (!variable.isArray && variable.childCount > 0 && !isPointerType(variable.type)) {
    variable.childCount = memberObjects(object["name"].text).size();
  }
  variable.children = [this, frame, object, expression](size_t first, size_t count) {
    select(frame);
    return childrenOf(frame, object, expression, first, count);
  };
  return asUsersSeeIt(std::move(variable), [this, frame](const std::string& part) {
    return create(frame, part, reachable(frame, part));
  });
}

std::vector<Variable> GdbInspector::childrenOf(FrameId frame, const gdb::Value& object,
                                               const std::string& expression, size_t first,
                                               size_t count) {
  if (object["dynamic"].text == "1") return printedChildrenOf(frame, object, first, count);
  std::vector<Variable> children;
  // Asked for some elements of an array, gdb would make an object for each of them all.
  if (object["value"].text.starts_with('[') && !expression.empty()) {
    const size_t length = object["numchild"].number();
    for (size_t index = first; index < length && index - first < count; ++index) {
      const std::string name = fmt::format("[{}]", index);
      children.push_back(create(frame, name, asOperand(expression) + name));
    }
    return children;
  }
  if (isPointerType(plainType(object["type"].text)) && !expression.empty()) {
    if (first > 0 || count == 0) return children;
    const std::string pointee = "*" + asOperand(expression);
    return {create(frame, pointee, reachable(frame, pointee))};
  }
  const std::vector<gdb::Value> members = memberObjects(object["name"].text);
  for (size_t index = first; index < members.size() && index - first < count; ++index) {
    const std::string& name = members[index]["exp"].text;
    const std::string path = expression.empty() ? "" : asOperand(expression) + "." + name;
    children.push_back(describe(frame, members[index], name, path));
  }
  return children;
}

std::vector<Variable> GdbInspector::printedChildrenOf(FrameId frame, const gdb::Value& object,
                                                      size_t first, size_t count) {
  // A printer lists a map's keys and values in turn.
  const size_t width = object["displayhint"].text == "map" ? 2 : 1;
  const gdb::Value listed = host_.gdb().execute(
      fmt::format("-var-list-children --all-values {} {} {}", gdb::quote(object["name"].text),
                  width * first, width * (first + std::min(count, kMaxPrintedChildren))));
  const std::vector<gdb::Value>& items = listed["children"].items;
  std::vector<Variable> children;
  for (size_t at = 0; at + width <= items.size(); at += width) {
    const bool hasKey = width == 2 && items[at]["value"].text != "{...}";
    const std::string name = hasKey       ? "[" + items[at]["value"].text + "]"
                             : width == 2 ? fmt::format("[{}]", first + at / 2)
                                          : items[at]["exp"].text;
    children.push_back(describe(frame, items[at + width - 1], name, {}));
  }
  return children;
}

std::vector<gdb::Value> GdbInspector::memberObjects(const std::string& object) {
  std::vector<gdb::Value> members;
  const gdb::Value listed =
      host_.gdb().execute("-var-list-children --all-values " + gdb::quote(object));
  for (const gdb::Value& child : listed["children"].items) {
    const std::string& name = child["exp"].text;
    // gdb makes a level of `public` (which has no type), of each base, and of an unnamed union.
    if (!child.has("type") || name == plainType(child["type"].text) || name.starts_with('<')) {
      std::ranges::move(memberObjects(child["name"].text), std::back_inserter(members));
    } else {
      members.push_back(child);
    }
  }
  return members;
}

std::string GdbInspector::readMemory(uint64_t address, size_t size) {
  const gdb::Value read =
      host_.gdb().execute(fmt::format("-data-read-memory-bytes {:#x} {}", address, size));
  const gdb::Value& run = read["memory"].items.at(0);
  const std::string_view digits = run["contents"].text;
  if (run["begin"].number() != address || digits.size() != 2 * size) {
    throw gdb::CommandError(fmt::format("cannot read all {} bytes at {:#x}", size, address));
  }
  std::string bytes(size, '\0');
  for (size_t at = 0; at < size; ++at) {
    bytes[at] = static_cast<char>(parseInteger<unsigned>(digits.substr(2 * at, 2), 16).value_or(0));
  }
  return bytes;
}

}  // namespace warpstep::debug
