// One side's memory in the hands of the other.

#include <fmt/core.h>

#include "base/lists.h"
#include "base/text.h"
#include "lint/rules/rules.h"

namespace warpstep::lint {
namespace {

/// Whether the object is read or written, and not only its address worked out.
bool isAccessed(const Node& object) {
  const Node& whole = withMembers(object);
  const Node& user = *whole.parent;
  if (whole.type.ends_with(']') || contains(whole.type, "bound member")) return false;
  if (user.kind == "ImplicitCast") {
    return user.detail == "LValueToRValue" ||
           (user.parent->kind == "CXXConstruct" &&
            plainType(user.parent->type) == plainType(user.type));
  }
  const Node& writer = user.is("UnaryOperator", "&") ? *wrapped(user).parent : user;
  return writtenBy(writer) == &whole || user.is({"BinaryOperator", "CompoundAssignOperator"}) ||
         isOneOf(calleeName(user), {"printf", "fprintf"});
}

bool touchesItsArguments(std::string_view function) {
  return isOneOf(function, {"memcpy", "memmove", "memset", "memcmp", "fread", "fwrite", "free"});
}

/// Whether a kernel goes through `pointer` itself, or hands it to code that will.
bool isFollowed(const Node& pointer) {
  const Node& operand = wrapped(pointer);
  const Node& user = *operand.parent;
  if (isIntegerType(operand.type)) return false;
  if (user.is("BinaryOperator", "+")) return isFollowed(user);
  if (user.kind == "Call") return calleeName(user) != "printf";
  return dereferencedBy(user) == &operand || user.kind == "Var";
}

/// `member` is the place of a pointer within the parameter, or empty for the parameter itself.
bool usesPointer(const Node& kernel, size_t index, const std::string& member) {
  const Node* first = kernel.findChild("ParmVar");
  if (first == nullptr) return false;
  const Node& parameter = kernel.child(static_cast<size_t>(first - kernel.children.data()) + index);
  const std::string place = placeDeclaredBy(parameter) + member;
  return parameter.kind == "ParmVar" && kernel.any([&](const Node& node) {
    return node.kind != "ImplicitCast" && placeOf(node) == place && isFollowed(node);
  });
}

void reportHostPointer(Context& context, const Node& argument, const std::string& name,
                       const Value& value) {
  Finding& finding = context.report(
      "host-pointer-argument", Level::Error, argument,
      name +
          " points to host memory, which a kernel cannot reach. Copy it to memory from "
          "cudaMalloc, or allocate it with cudaMallocManaged");
  context.addCause(finding, value.origin, "the host memory comes from here");
}

}  // namespace

void checkHostAccesses(Context& context, const Function& function) {
  function.forEachOnHost([&](const Node& node) {
    const bool isHandedOver = node.parent->kind == "Call" && touchesItsArguments(receiverOf(node));
    const Node* pointer = isHandedOver ? &node : dereferencedBy(node);
    if (pointer == nullptr || (!isHandedOver && !isAccessed(node))) return;
    const Value& value = function.values.of(*pointer);
    if (value.memory != Memory::Device) return;
    const std::string_view cure =
        receiverOf(node) == "free" && isHandedOver
            ? "Release it with cudaFree"
            : "Copy it with cudaMemcpy, or allocate it with cudaMallocManaged";
    Finding& finding =
        context.report("host-access", Level::Error, node,
                       fmt::format("{} points to device memory, which the host cannot touch. {}",
                                   context.quote(*pointer), cure));
    context.addCause(finding, value.origin, "the device memory is allocated here");
  });
}

void checkKernelArguments(Context& context, const Function& function) {
  function.forEachOnHost([&](const Node& launch) {
    if (launch.kind != "CUDAKernelCall" || context.sharesHostMemory()) return;
    const Node* kernel = context.kernelOf(launch);
    size_t index = 0;
    for (const Node& argument : argumentsOf(launch)) {
      const Value& value = function.values.of(argument);
      if (value.memory == Memory::Host && (kernel == nullptr || usesPointer(*kernel, index, ""))) {
        reportHostPointer(context, argument, context.quote(argument), value);
      }
      for (const auto& [member, held] : function.values.membersOf(argument)) {
        if (held.memory == Memory::Host && kernel != nullptr &&
            usesPointer(*kernel, index, member)) {
          const std::string name = member.substr(0, member.size() - 1);
          reportHostPointer(context, argument, "the member `" + name + "`", held);
        }
      }
      ++index;
    }
  });
}

}  // namespace warpstep::lint
