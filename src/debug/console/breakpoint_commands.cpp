#include <fmt/core.h>

#include <array>

#include "base/text.h"
#include "debug/console/commands.h"
#include "debug/console/presentation.h"

namespace warpstep::debug {
namespace {

std::string showBreakpoint(const ConsoleState& state, const Breakpoint& breakpoint) {
  const Place& place = breakpoint.place;
  std::string text;
  if (!place.function.empty()) text += "in " + styled(state, Style::Function, place.function);
  const SourceLine source = breakpoint.boundTo.value_or(place.source);
  if (!source.file.empty()) text += (text.empty() ? "at " : " at ") + showPlace(state, source);
  if (!breakpoint.condition.empty()) text += " if " + breakpoint.condition;
  if (!breakpoint.boundTo) text += " is pending. " + breakpoint.whyUnbound;
  return text;
}

template <bool kTemporary>
Reply addBreakpoint(Invocation& call) {
  const std::string padded = " " + call.arguments + " ";
  const size_t keyword = std::min(padded.find(" if "), padded.find(" if("));
  Breakpoint wanted{.place = parsePlace(call, std::string_view(padded).substr(0, keyword)),
                    .temporary = kTemporary};
  if (keyword != std::string::npos) {
    wanted.condition = trim(std::string_view(padded).substr(keyword + 3));
    if (wanted.condition.empty()) throw usageError("`if` needs a condition, as in `if i == 3`");
  }
  const Breakpoint added = call.debugger.addBreakpoint(wanted);
  return {fmt::format("{} {} {}\n", kTemporary ? "Temporary breakpoint" : "Breakpoint", added.id,
                      showBreakpoint(call.state, added))};
}

int idOf(std::string_view word) {
  const std::optional<int> id = parseInteger<int>(word);
  if (id) return *id;
  throw usageError(fmt::format("`{}` is not a breakpoint's number", word),
                   "`info breakpoints` lists them.");
}

/// The breakpoints that the arguments name; all of them if none.
std::vector<int> namedBreakpoints(const Invocation& call) {
  std::vector<int> ids;
  for (const std::string& word : splitShellWords(call.arguments)) {
    if (word != "breakpoints") ids.push_back(idOf(word));
  }
  if (!ids.empty()) return ids;
  for (const Breakpoint& breakpoint : call.debugger.breakpoints()) ids.push_back(breakpoint.id);
  return ids;
}

Reply removeBreakpoints(Invocation& call) {
  for (const int id : namedBreakpoints(call)) call.debugger.removeBreakpoint(id);
  return {};
}

template <bool kEnabled>
Reply enableBreakpoints(Invocation& call) {
  for (const int id : namedBreakpoints(call)) call.debugger.enableBreakpoint(id, kEnabled);
  return {};
}

Reply setCondition(Invocation& call) {
  const size_t blank = std::min(call.arguments.find(' '), call.arguments.size());
  call.debugger.setCondition(idOf(call.arguments.substr(0, blank)), call.arguments.substr(blank));
  return {};
}

Reply listBreakpoints(Invocation& call) {
  std::string text;
  for (const Breakpoint& breakpoint : call.debugger.breakpoints()) {
    text += fmt::format("{:<3} {}", breakpoint.id, showBreakpoint(call.state, breakpoint));
    if (!breakpoint.enabled) text += ", disabled";
    if (breakpoint.hits > 0) {
      text += fmt::format(", hit {} time{}", breakpoint.hits, breakpoint.hits == 1 ? "" : "s");
    }
    text += '\n';
  }
  return {text.empty() ? "There are no breakpoints.\n" : text};
}

Reply watch(Invocation& /*call*/) {
  throw Error("`watch` is not implemented",
              "Put a condition on the line that writes: `break LINE if CONDITION`.");
}

constexpr std::array kCommands{
    ConsoleCommand{"break", "b", "[PLACE] [if CONDITION]", "stop at FILE:LINE, LINE or FUNCTION",
                   addBreakpoint<false>},
    ConsoleCommand{"tbreak", "", "[PLACE] [if CONDITION]", "the same, once", addBreakpoint<true>},
    ConsoleCommand{"condition", "", "N [CONDITION]", "change a breakpoint's condition",
                   setCondition},
    ConsoleCommand{"delete", "d", "[N…]", "remove breakpoints", removeBreakpoints},
    ConsoleCommand{"disable", "dis", "[N…]", "switch breakpoints off", enableBreakpoints<false>},
    ConsoleCommand{"enable", "", "[N…]", "switch them on", enableBreakpoints<true>},
    ConsoleCommand{"info breakpoints", "", "", "list them", listBreakpoints},
    ConsoleCommand{"watch", "", "", "", watch},
};

}  // namespace

std::span<const ConsoleCommand> breakpointCommands() {
  return kCommands;
}

}  // namespace warpstep::debug
