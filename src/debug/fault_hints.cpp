#include "debug/fault_hints.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/lists.h"
#include "base/text.h"
#include "debug/finding_stops.h"
#include "debug/step_plan.h"
#include "findings/source_line.h"
#include "run/card/card_reports.h"

namespace warpstep::debug {
namespace {

using findings::Finding;

constexpr size_t kMaxLineSize = 1000;

bool isInName(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

bool mentions(std::string_view line, std::string_view name) {
  const auto isInWord = [&](size_t at) { return at < line.size() && isInName(line[at]); };
  for (size_t at = line.find(name); at != std::string_view::npos; at = line.find(name, at + 1)) {
    if (!isInWord(at - 1) && !isInWord(at + name.size())) return true;
  }
  return false;
}

/// The names, joined by `.` or `->`, that `text` ends with.
std::string_view pathAtEnd(std::string_view text) {
  std::string_view before = text;
  while (!before.empty() &&
         (isInName(before.back()) || before.ends_with('.') || before.ends_with("->"))) {
    before.remove_suffix(before.ends_with("->") ? 2 : 1);
  }
  const std::string_view path = text.substr(before.size());
  return !path.empty() && isInName(path.front()) ? path : "";
}

bool mayHaveEffects(std::string_view index) {
  for (size_t at = 1; at < index.size(); ++at) {
    if (index[at] == '(' && !pathAtEnd(trim(index.substr(0, at))).empty()) return true;
  }
  return contains(index, "++") || contains(index, "--") || contains(index, "=");
}

std::optional<uint64_t> addressIn(std::string_view value) {
  if (!value.starts_with("0x")) return std::nullopt;
  return parseInteger<uint64_t>(value.substr(0, value.find(' ')), 16);
}

/// cuda-gdb reads the host's memory as readily as the card's, so the process's map must tell. There
/// the card's addresses have no access, or belong to a device file.
bool isHostMemory(pid_t process, uint64_t address) {
  const fs::path file = fmt::format("/proc/{}/maps", process);
  const std::string maps = isFile(file) ? readFile(file) : "";
  return std::ranges::any_of(splitLines(maps), [&](std::string_view line) {
    const auto begin = parseInteger<uint64_t>(line.substr(0, line.find('-')), 16);
    const auto end = parseInteger<uint64_t>(textBetween(line, "-", " "), 16);
    return begin <= address && address < end && textBetween(line, " ", " ").starts_with('r') &&
           !contains(line, " /dev/");
  });
}

struct Pointer {
  std::string name;
  uint64_t address = 0;
};

/// Looks at the faulting thread's line, asking cuda-gdb only as much as it takes.
class Inquiry {
 public:
  Inquiry(KernelInspector& kernel, const run::AllocationLog& allocations,
          const run::Reports& reports, pid_t process = 0)
      : kernel_(kernel), allocations_(allocations), reports_(reports), process_(process) {
    const std::vector<Frame> stack = kernel.stack(kFocusedThread);
    const size_t level = userLevel(stack);
    if (level >= stack.size()) return;
    frame_.level = static_cast<int>(level);
    const SourceLine& source = stack[level].source;
    line_ = findings::sourceLine(source.file, source.line).value_or("");
    line_.resize(std::min(line_.size(), line_.find("//")));
  }

  /// The variables on the line that hold an address.
  std::vector<Pointer> usedPointers() {
    if (line_.empty()) return {};
    for (const Scope scope : {Scope::Arguments, Scope::Locals}) {
      for (const Variable& variable : kernel_.variables(frame_, scope)) {
        if (const auto address = addressIn(variable.value))
          known_.push_back({variable.name, *address});
      }
    }
    std::vector<Pointer> used = known_;
    std::erase_if(used, [this](const Pointer& pointer) { return !mentions(line_, pointer.name); });
    return used;
  }

  /// Its message says only what the thread does.
  std::optional<Finding> findCause() {
    const std::vector<Pointer> used = usedPointers();
    const auto null = std::ranges::find(used, 0, &Pointer::address);
    if (null != used.end()) return blamePointer(*null);
    for (const Subscript& subscript : subscriptsIn(line_)) {
      if (std::optional<Finding> found = blameSubscript(subscript)) return found;
    }
    for (const Pointer& pointer : used) {
      if (std::optional<Finding> found = blamePointer(pointer)) return found;
    }
    return std::nullopt;
  }

 private:
  std::string valueOf(const std::string& expression) {
    try {
      return kernel_.evaluate(frame_, expression).value;
    } catch (const Error&) {
      return {};  // A macro, or a name that has no value here.
    }
  }

  std::vector<vgpu::Leak> unusedAllocations() const {
    std::vector<vgpu::Leak> unused;
    for (const run::CardAllocation& allocation : allocations_.live()) {
      const auto isInside = [&](const Pointer& to) {
        return allocation.range.contains(to.address);
      };
      if (std::ranges::any_of(known_, isInside)) continue;
      unused.push_back({allocation.call, allocation.range.size, allocation.allocatedAt});
    }
    return unused;
  }

  std::optional<Finding> blamePointer(const Pointer& pointer) {
    const run::CardAllocation* holder = allocations_.holder(pointer.address);
    Finding finding;
    if (pointer.address == 0) {
      finding.message = fmt::format("uses a null pointer: `{}` is null", pointer.name);
      blameNull(finding, reports_, unusedAllocations());
    } else if (holder != nullptr && holder->isFreed) {
      finding.message = fmt::format("uses `{}`, whose memory has been freed", pointer.name);
      blameFreed(finding, reports_, *holder);
    } else if (holder == nullptr && isHostMemory(process_, pointer.address)) {
      finding.message = fmt::format("uses `{}` ({:#x}), which does not point to device memory",
                                    pointer.name, pointer.address);
      run::blameHostPointer(finding);
    } else {
      return std::nullopt;
    }
    return finding;
  }

  std::optional<Finding> blameSubscript(const Subscript& subscript) {
    const std::string& name = subscript.pointer;
    const std::optional<uint64_t> start = addressIn(valueOf(name));
    if (!start) return std::nullopt;
    if (std::optional<Finding> found = blamePointer({name, *start})) return found;
    const run::CardAllocation* holder = allocations_.holder(*start);
    if (holder == nullptr || subscript.index.empty()) return std::nullopt;
    const auto index = parseInteger<int64_t>(valueOf("(long)(" + subscript.index + ")"));
    const auto size = parseInteger<uint64_t>(valueOf("sizeof(" + name + "[0])")).value_or(0);
    if (!index || size == 0 || holder->range.contains(*start + *index * size, size)) {
      return std::nullopt;
    }
    Finding finding{.message = fmt::format("uses {0}[{1}], but `{0}` has {2} elements", name,
                                           *index, (holder->range.end() - *start) / size)};
    blameIndex(finding, reports_, holder);
    return finding;
  }

  KernelInspector& kernel_;
  const run::AllocationLog& allocations_;
  const run::Reports& reports_;
  pid_t process_;
  FrameId frame_;
  std::string line_;
  std::vector<Pointer> known_;
};

}  // namespace

std::vector<Subscript> subscriptsIn(std::string_view line) {
  line = line.substr(0, kMaxLineSize);
  std::vector<Subscript> found;
  std::vector<size_t> open;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '[') open.push_back(at);
    if (line[at] != ']' || open.empty()) continue;
    const std::string_view pointer = pathAtEnd(line.substr(0, open.back()));
    const std::string_view index = line.substr(open.back() + 1, at - open.back() - 1);
    open.pop_back();
    if (pointer.empty()) continue;
    appendIfNew(found, {std::string(pointer), std::string(mayHaveEffects(index) ? "" : index)});
  }
  return found;
}

Fault withNullPointerHint(Fault fault, KernelInspector& kernel) {
  if (fault.rule != "invalid-pointer" || contains(fault.description, "`")) return fault;
  const run::AllocationLog none;
  const run::Reports reports(nullptr);
  for (const Pointer& pointer : Inquiry(kernel, none, reports).usedPointers()) {
    if (pointer.address == 0) fault.description += "\n`" + pointer.name + "` is null.";
  }
  return fault;
}

std::optional<Fault> findBadPointer(KernelInspector& kernel, const run::AllocationLog& allocations,
                                    const run::Reports& reports, pid_t process) {
  std::optional<Finding> cause = Inquiry(kernel, allocations, reports, process).findCause();
  if (!cause) return std::nullopt;
  cause->message = fmt::format("kernel {}, {}, {}", kernel.launch().kernel,
                               toString(kernel.focus()), cause->message);
  return faultOf(*cause);
}

}  // namespace warpstep::debug
