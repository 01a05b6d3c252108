#include "debug/host/device_mirror.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "debug/host/expression_parts.h"
#include "debug/host/gdb_memory.h"
#include "debug/views/vector_types.h"
#include "ptx/dwarf/names.h"

namespace warpstep::debug {
namespace {

/// gdb reads 64 KiB of one value at most, and larger ones by their parts.
constexpr uint64_t kMostCopiedBytes = 1 << 20;

UniqueFd openMemoryOf(pid_t process) {
  return UniqueFd(::open(fmt::format("/proc/{}/mem", process).c_str(), O_RDWR | O_CLOEXEC));
}

}  // namespace

std::string DeviceMirror::prepare(const std::string& expression) {
  copies_.clear();
  const std::vector<std::string> variables = code_.variableNames();
  std::string rewritten;
  std::string_view rest = expression;
  for (const std::string_view name : namesIn(expression)) {
    const auto isMeant = [&](const std::string& full) { return ptx::dwarf::isTailOf(name, full); };
    const size_t at = name.data() - rest.data();
    std::optional<std::string> replacement;
    if (std::ranges::any_of(variables, isMeant)) replacement = standInFor(std::string(name));
    if (!replacement && rest.substr(at + name.size()).starts_with('[')) {
      replacement = elementsOf(std::string(name));
    }
    if (!replacement) continue;
    rewritten += std::string(rest.substr(0, at)) + *replacement;
    rest.remove_prefix(at + name.size());
  }
  rewritten += rest;

  // An address or a size may be asked of what lies outside every allocation.
  const bool readsIt = !trim(rewritten).starts_with('&') && !contains(rewritten, "sizeof");
  for (const std::string_view object : objectsBehindPointersIn(rewritten)) {
    copy(std::string(object), readsIt);
  }
  return rewritten;
}

/// nvcc gives the host a variable of the same name, which holds zeros or a pointer. cuda-gdb, which
/// serves where there is no gdb, follows that pointer unasked, and knows the type of a variable in
/// a namespace only under its bare name.
std::optional<std::string> DeviceMirror::standInFor(const std::string& name) {
  uint64_t address = 0;
  std::string symbol;
  std::string typed = name;
  try {
    const std::string account = gdb_.console("info address " + name);
    if (contains(account, "without debugging")) typed = name.substr(name.rfind(':') + 1);
    address = std::strtoull(account.substr(std::min(account.rfind("0x"), account.size())).c_str(),
                            nullptr, 16);
    symbol = gdb_.console(fmt::format("info symbol {:#x}", address));
  } catch (const gdb::CommandError&) {
    return std::nullopt;
  }
  const std::string full =
      ptx::dwarf::withoutHiddenNamespaces(symbol.substr(0, symbol.find(" in section ")));
  if (!warpstep::holds(code_.variableNames(), full)) return std::nullopt;
  const std::vector<Home> homes = device_.homesOf(full);
  if (homes.empty()) {
    throw gdb::CommandError(
        fmt::format("`{}` is the device's, and the program has not loaded it there yet", name));
  }
  if (homes.front().isManaged) {
    return addressOf(gdb_, typed) == address ? "(*" + typed + ")" : typed;
  }
  if (homes.size() > 1) {
    throw gdb::CommandError(
        fmt::format("{} source files each have their own `{}` on the device", homes.size(), name),
        "Look at it from a kernel's frame.");
  }
  return fmt::format("(*(__typeof__(&{})){:#x})", typed, homes.front().address);
}

/// A vector's `operator[]` is seldom in the program, and Thrust's gives no value.
std::optional<std::string> DeviceMirror::elementsOf(const std::string& name) {
  try {
    const std::string answer = gdb_.console("whatis " + name);
    const std::optional<VectorParts> parts =
        partsOfVector(textBetween(answer, "type = ", "\n"), name);
    return parts ? std::optional(parts->elements) : std::nullopt;
  } catch (const gdb::CommandError&) {
    return std::nullopt;
  }
}

void DeviceMirror::copy(const std::string& object, bool mustExist) {
  const uint64_t address = addressOf(gdb_, object);
  if (address == 0 || !holds(address)) return;
  std::string bytes;
  try {
    bytes = device_.read(address, std::min(sizeOf(gdb_, object), kMostCopiedBytes));
  } catch (const Error&) {
    if (mustExist) throw;
  }
  const UniqueFd memory = openMemoryOf(gdb_.programPid());
  if (::lseek(memory.get(), static_cast<off_t>(address), SEEK_SET) < 0 ||
      !writeAll(memory.get(), bytes)) {
    throw gdb::CommandError(
        fmt::format("{:#x} is device memory, which can be read from a kernel's frame", address));
  }
  copies_.push_back({address, std::move(bytes)});
}

void DeviceMirror::keepChanges() {
  const UniqueFd memory = openMemoryOf(gdb_.programPid());
  for (const auto& [address, before] : std::exchange(copies_, {})) {
    std::string now = before;
    const ssize_t size = ::pread(memory.get(), now.data(), now.size(), static_cast<off_t>(address));
    if (size == std::ssize(now) && now != before) device_.write(address, now);
  }
}

}  // namespace warpstep::debug
