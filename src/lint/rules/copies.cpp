#include <fmt/core.h>

#include "base/lists.h"
#include "base/text.h"
#include "lint/rules/rules.h"

namespace warpstep::lint {
namespace {

std::string_view nameOf(Memory memory) {
  return memory == Memory::Host ? "Host" : "Device";
}

void checkDirection(Context& context, const Node& call, const Values& values) {
  const Node& kind = unwrapped(call.child(4));
  if (kind.kind != "DeclRef" || !contains(kind.dump, " EnumConstant ") ||
      !contains(kind.detail, "To") || context.sharesHostMemory()) {
    return;
  }
  const Memory saidTo = kind.detail.ends_with("Host") ? Memory::Host : Memory::Device;
  const Memory saidFrom = contains(kind.detail, "HostTo") ? Memory::Host : Memory::Device;
  const Memory to = values.of(call.child(1)).memory;
  const Memory from = values.of(call.child(2)).memory;
  const bool isToWrong = to != Memory::Unknown && to != saidTo;
  if (!isToWrong && (from == Memory::Unknown || from == saidFrom)) return;

  const Node& pointer = call.child(isToWrong ? 1 : 2);
  const bool isOnHost = values.of(pointer).memory == Memory::Host;
  Finding& finding = context.report(
      "memcpy-direction", Level::Error, kind,
      fmt::format("{} does not fit: the {}, {}, is {} memory. The destination comes first",
                  kind.detail, isToWrong ? "destination" : "source",
                  context.quote(pointer, "as given"), isOnHost ? "host" : "device"));
  context.addCause(finding, values.of(pointer).origin, "that memory comes from here");
  if (kind.span && to != Memory::Unknown && from != Memory::Unknown) {
    const std::string right = fmt::format("cudaMemcpy{}To{}", nameOf(from), nameOf(to));
    finding.fixes.push_back({"Use " + right, {context.replacement(*kind.span, right)}});
  }
  const Node& first = call.child(1);
  const Node& second = call.child(2);
  if (first.span && second.span && saidTo != saidFrom && to != saidTo && from != saidFrom) {
    finding.fixes.push_back({"Swap the destination and the source",
                             {context.replacement(*first.span, context.textOf(second)),
                              context.replacement(*second.span, context.textOf(first))}});
  }
}

/// Whether `size` is the number of elements in `capacity`, and could not well mean bytes.
bool countsElements(const SyntaxTree& tree, const Quantity& size, const Quantity& capacity) {
  constexpr int64_t kWidestScalar = 8;
  if (!size.sizesOf.empty() || capacity.sizesOf.size() != 1 || size.factor != capacity.factor ||
      size.unknowns != capacity.unknowns || !isWiderThanByte(tree, capacity.sizesOf[0])) {
    return false;
  }
  // 4 bytes from an array of 4 ints is as likely to mean its first element.
  return size.constant() != sizeOfType(capacity.sizesOf[0]).value_or(kWidestScalar);
}

void reportMissingSizeof(Context& context, const Node& size, const Node& pointer,
                         const Value& value) {
  const std::string& type = value.capacity->sizesOf[0];
  Finding& finding = context.report(
      "memcpy-size", Level::Error, size,
      fmt::format("{} is the number of elements in {}, but the size is in bytes. Multiply it by "
                  "sizeof({})",
                  context.quote(size, "this"), context.quote(pointer, "the buffer"), type));
  context.addCause(finding, value.origin, "the buffer gets its size here");
  if (!size.span) return;
  const std::string text = context.textOf(size);
  const Node& bare = unwrapped(size);
  const bool needsParentheses =
      (bare.kind == "BinaryOperator" && bare.detail != "*") || bare.kind == "ConditionalOperator";
  const std::string product =
      fmt::format("{} * sizeof({})", needsParentheses ? "(" + text + ")" : text, type);
  finding.fixes.push_back(
      {"Multiply by sizeof(" + type + ")", {context.replacement(*size.span, product)}});
}

bool isSizeOfPointer(const Node& size, const Node& pointer) {
  const Node& bare = unwrapped(size);
  const Node& operand = unwrapped(bare.child(0));
  const std::string type = plainType(operand.type);
  if (bare.kind != "UnaryExprOrTypeTrait" || !type.ends_with('*') || placeOf(operand).empty() ||
      placeOf(operand) != placeOf(unwrapped(pointer))) {
    return false;
  }
  return sizeOfType(trim(type.substr(0, type.size() - 1))).value_or(8) != 8;
}

/// Returns whether it found something.
bool checkSize(Context& context, const Node& size, const Node& pointer, const Values& values) {
  if (isSizeOfPointer(size, pointer)) {
    context.report("memcpy-size", Level::Error, size,
                   fmt::format("this is the size of the pointer {}, 8 bytes, not of what it points "
                               "to. Use the number of elements times an element's size",
                               context.quote(pointer, "itself")));
    return true;
  }
  const std::optional<Quantity>& asked = values.of(size).number;
  const Value& value = values.of(pointer);
  if (!asked || !value.capacity) return false;
  const Quantity bytes = asked->inBytes();
  const Quantity room = value.capacity->inBytes();
  if (contains(bytes.name(), kContainerSize)) return false;
  if (bytes.unknowns != room.unknowns || bytes.sizesOf != room.sizesOf ||
      bytes.factor <= room.factor || room.factor <= 0) {
    return false;
  }
  const std::string name = context.quote(pointer, "the buffer");
  Finding& finding = context.report(
      "memcpy-size", Level::Error, size,
      bytes.constant()
          ? fmt::format("this is {} bytes, but {} has only {}", bytes.factor, name, room.factor)
          : fmt::format("this is {:g} times as many bytes as {} has",
                        static_cast<double>(bytes.factor) / static_cast<double>(room.factor),
                        name));
  context.addCause(finding, value.origin, "the buffer gets its size here");
  return true;
}

void checkSizes(Context& context, const Node& call, size_t pointerCount, const Values& values) {
  const Node& size = call.child(3);
  const std::span<const Node> pointers = argumentsOf(call).first(pointerCount);
  for (const Node& pointer : pointers) {
    if (checkSize(context, size, pointer, values)) return;
  }
  // With a buffer of bytes on one side, a count may well be meant as bytes.
  const bool movesBytes = std::ranges::any_of(pointers, [](const Node& pointer) {
    const std::string& type = unwrapped(pointer).type;
    return contains(type, "char") || contains(type, "int8_t");
  });
  const std::optional<Quantity>& asked = values.of(size).number;
  for (const Node& pointer : pointers) {
    const Value& value = values.of(pointer);
    if (!movesBytes && asked && value.capacity &&
        countsElements(context.tree, *asked, *value.capacity)) {
      return reportMissingSizeof(context, size, pointer, value);
    }
  }
}

}  // namespace

void checkCopies(Context& context, const Function& function) {
  function.forEachOnHost([&](const Node& call) {
    const std::string_view name = calleeName(call);
    if (argumentsOf(call).size() < 3) return;
    if (isOneOf(name, {"cudaMemcpy", "cudaMemcpyAsync"})) {
      checkDirection(context, call, function.values);
      checkSizes(context, call, 2, function.values);
    } else if (isOneOf(name, {"cudaMemset", "cudaMemsetAsync"})) {
      checkSizes(context, call, 1, function.values);
    }
  });
}

}  // namespace warpstep::lint
