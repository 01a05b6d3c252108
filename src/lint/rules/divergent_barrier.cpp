#include <fmt/core.h>

#include <algorithm>

#include "lint/rules/rules.h"
#include "lint/rules/thread_values.h"

namespace warpstep::lint {
namespace {

enum class Agreement { Agrees, Unknown, Differs };

bool isWholeBlock(const Node& group) {
  return plainType(unwrapped(group).type).ends_with("::thread_block");
}

bool isBarrier(const Node& node) {
  const Node& method = node.child(0);
  return calleeName(node).starts_with("__syncthreads") ||
         (calleeName(node) == "sync" && isWholeBlock(node.child(1))) ||
         (node.is({"Call", "CXXMemberCall"}) && unwrapped(method).is("Member", "sync") &&
          isWholeBlock(unwrapped(method).child(0)));
}

/// The condition that decides whether the parent of `part` runs it; null if there is none.
const Node* guardOf(const Node& part) {
  const Node& outer = *part.parent;
  if (outer.kind == "If") {
    const Node& condition = outer.child(conditionIndex(outer));
    return &part > &condition ? &condition : nullptr;
  }
  if (!outer.is({"For", "While"}) || &part != &outer.lastChild()) return nullptr;
  const auto condition = std::ranges::find(outer.children, "bool", &Node::type);
  return condition != outer.children.end() && &*condition != &part ? &*condition : nullptr;
}

/// The blocks of the kernel's launches in this file; none unless all are known.
std::vector<Dim3> launchedBlocks(const Context& context, const Node& kernel) {
  std::vector<Dim3> blocks;
  bool areAllKnown = true;
  for (const Function& function : context.functions) {
    function.node.forEach([&](const Node& launch) {
      if (launch.kind != "CUDAKernelCall" || kernelName(launch) != kernel.detail) return;
      const auto [x, y, z] = function.values.of(unwrapped(launch.child(1)).child(2)).shape;
      const auto fits = [](std::optional<int64_t> size) { return size > 0 && size <= 1024; };
      if (!fits(x) || !fits(y) || !fits(z) || !fits(*x * *y * *z) ||
          context.kernelOf(launch) != &kernel) {
        areAllKnown = false;
        return;
      }
      const Dim3 block = {static_cast<uint32_t>(*x), static_cast<uint32_t>(*y),
                          static_cast<uint32_t>(*z)};
      if (std::ranges::find(blocks, block) == blocks.end()) blocks.push_back(block);
    });
  }
  return areAllKnown ? blocks : std::vector<Dim3>();
}

Agreement agreementIn(const ThreadValues& values, const Node& condition, Dim3 block) {
  const std::optional<int64_t> first = values.evaluate(condition, {}, block);
  for (uint64_t index = 0; index < block.count(); ++index) {
    const std::optional<int64_t> value = values.evaluate(condition, block.positionAt(index), block);
    if (!value || !first) return Agreement::Unknown;
    if ((*value != 0) != (*first != 0)) return Agreement::Differs;
  }
  return Agreement::Agrees;
}

struct Verdict {
  Level level;
  std::string reason;
};

std::optional<Verdict> judge(const ThreadValues& values, const Node& condition,
                             const std::vector<Dim3>& launched) {
  const std::set<char> axes = values.axesOf(condition);
  if (axes.empty()) return std::nullopt;
  bool isUnknown = false;
  for (const Dim3 block : launched) {
    const Agreement agreement = agreementIn(values, condition, block);
    if (agreement == Agreement::Differs) {
      return Verdict{Level::Error, "differs between the threads of a block of " + toString(block)};
    }
    isUnknown = isUnknown || agreement == Agreement::Unknown;
  }
  if (launched.empty()) {
    // What splits both a small block and a large one splits any that is in use.
    const bool isFlat = axes == std::set{'x'};
    const Agreement small = agreementIn(values, condition, isFlat ? Dim3{64, 1, 1} : Dim3{8, 8, 1});
    const Agreement large =
        agreementIn(values, condition, isFlat ? Dim3{1024, 1, 1} : Dim3{32, 32, 1});
    if (small == Agreement::Differs && large == Agreement::Differs) {
      return Verdict{Level::Warning, "differs between the threads of a block"};
    }
    isUnknown = small == Agreement::Unknown;
  }
  if (!isUnknown) return std::nullopt;
  return Verdict{Level::Note, "depends on threadIdx, and may differ within a block"};
}

}  // namespace

void checkBarriers(Context& context, const Function& function) {
  if (!function.node.any(isBarrier)) return;
  const ThreadValues values(context, function.node);
  const std::vector<Dim3> launched = launchedBlocks(context, function.node);
  function.node.forEach([&](const Node& barrier) {
    if (!isBarrier(barrier) || !function.values.reaches(barrier)) return;
    std::optional<Verdict> worst;
    const Node* culprit = nullptr;
    for (const Node* part = &barrier; part != &function.node; part = part->parent) {
      const Node* condition = guardOf(*part);
      const auto verdict =
          condition != nullptr ? judge(values, *condition, launched) : std::nullopt;
      if (!verdict || (worst && verdict->level <= worst->level)) continue;
      worst = verdict;
      culprit = condition;
    }
    if (!worst) return;
    Finding& finding = context.report(
        "divergent-barrier", worst->level, barrier,
        fmt::format("every thread of a block must reach this barrier, but {} {}. Move the barrier "
                    "out of the branch",
                    context.quote(*culprit, "the condition round it"), worst->reason));
    context.addCause(finding, culprit, "the threads part ways here");
  });
}

}  // namespace warpstep::lint
