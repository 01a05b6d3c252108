#include "debug/fault_hints.h"

#include <cctype>

#include "base/text.h"
#include "debug/step_plan.h"

namespace warpstep::debug {
namespace {

bool mentions(std::string_view line, std::string_view name) {
  const auto isInWord = [&](size_t at) {
    return at < line.size() &&
           (std::isalnum(static_cast<unsigned char>(line[at])) != 0 || line[at] == '_');
  };
  for (size_t at = line.find(name); at != std::string_view::npos; at = line.find(name, at + 1)) {
    if (!isInWord(at - 1) && !isInWord(at + name.size())) return true;
  }
  return false;
}

}  // namespace

Fault withNullPointerHint(Fault fault, KernelInspector& kernel) {
  if (fault.rule != "invalid-pointer" && fault.rule != kIllegalAddress) return fault;
  const std::vector<Frame> stack = kernel.stack(kFocusedThread);
  const size_t level = userLevel(stack);
  if (level < stack.size() && fs::exists(stack[level].source.file)) {
    const std::string text = readFile(stack[level].source.file);
    const std::vector<std::string_view> lines = splitLines(text);
    const size_t index = stack[level].source.line - 1;
    const std::string_view line = index < lines.size() ? lines[index] : "";
    for (const Scope scope : {Scope::Arguments, Scope::Locals}) {
      for (const Variable& variable :
           kernel.variables({kFocusedThread, static_cast<int>(level)}, scope)) {
        if (variable.value != "0x0" || !mentions(line, variable.name)) continue;
        fault.rule = "invalid-pointer";
        fault.description += "\n`" + variable.name + "` is null.";
      }
    }
  }
  if (fault.rule == kIllegalAddress) fault.rule = "out-of-bounds";
  return fault;
}

}  // namespace warpstep::debug
