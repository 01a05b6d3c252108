#include "toolchain/architectures.h"

#include <fmt/core.h>

#include "base/lists.h"
#include "base/text.h"

namespace warpstep::toolchain {
namespace {

/// The first "compute_86", "sm_90a" or "lto_80" in `text`.
std::optional<Architecture> firstArchitectureIn(std::string_view text) {
  const size_t underscore = text.find('_');
  if (underscore == std::string_view::npos) return std::nullopt;
  text.remove_prefix(underscore + 1);
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<int> number = parseInteger<int>(text.substr(0, digits));
  if (!number) return std::nullopt;
  const std::string_view suffix = text.substr(digits, 1);
  return Architecture{*number, isOneOf(suffix, {"a", "f"}) ? std::string(suffix) : ""};
}

int highestUpTo(const std::vector<int>& supported, int limit) {
  const auto above = std::ranges::upper_bound(supported, limit);
  return above == supported.begin() ? supported.front() : *(above - 1);
}

/// Code for sm_90a runs on that architecture alone, and code for sm_100f within its family.
bool runsOn(const Architecture& code, int card) {
  if (code.suffix == "a") return code.number == card;
  return code.number <= card && (code.suffix.empty() || code.number / 10 == card / 10);
}

}  // namespace

std::vector<Architecture> requestedArchitectures(const CommandLine& line) {
  std::vector<std::string> names = {line.valueOf("-arch")};
  for (const std::string& code : line.valuesOf("-gencode")) {
    names.push_back(code.substr(std::min(code.find("arch="), code.size())));
  }
  std::vector<Architecture> requested;
  for (const std::string& name : names) {
    if (const auto architecture = firstArchitectureIn(name)) appendIfNew(requested, *architecture);
  }
  std::ranges::sort(requested);
  return requested;
}

ArchitectureChoice chooseArchitectures(const std::vector<Architecture>& requested,
                                       const std::vector<int>& supported,
                                       const std::vector<int>& cards) {
  const int device = cards.empty() ? kVirtualArchitecture : cards.front();
  std::vector<Architecture> usable;
  std::vector<std::string> dropped;
  for (const Architecture& architecture : requested) {
    if (holds(supported, architecture.number)) {
      usable.push_back(architecture);
    } else {
      dropped.push_back("sm_" + architecture.text());
    }
  }

  ArchitectureChoice choice;
  choice.ptx = usable.empty() ? Architecture{highestUpTo(supported, device)} : usable.front();
  for (const Architecture& architecture : usable) {
    if (runsOn(architecture, device)) choice.ptx = architecture;
  }
  for (const int card : cards) {
    if (!holds(supported, card) || !runsOn(choice.ptx, card)) continue;
    appendIfNew(choice.machineCode, Architecture{card, choice.ptx.suffix});
  }
  // Even where no card can use it: ptxas and nvlink find errors that nothing else does.
  if (choice.machineCode.empty()) choice.machineCode.push_back(choice.ptx);

  if (!dropped.empty()) {
    choice.note = fmt::format("this nvcc cannot compile for {}, so warpstep builds for sm_{}",
                              join(dropped, ", "), choice.ptx.text());
  }
  if (!cards.empty() && !runsOn(choice.ptx, device)) {
    choice.note =
        fmt::format("the program cannot run on this machine's sm_{} GPU: {} sm_{}", device,
                    holds(supported, device) ? "the project asks for" : "this nvcc builds it for",
                    choice.ptx.text());
  }
  return choice;
}

}  // namespace warpstep::toolchain
