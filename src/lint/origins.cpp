#include "lint/origins.h"

#include "base/lists.h"
#include "base/text.h"
#include "lint/patterns.h"

namespace warpstep::lint {
namespace {

/// One with an allocator of its own may hold managed or pinned memory.
bool isPlainVector(const Node& node) {
  const std::string type = plainType(node.type);
  return type.starts_with("std::vector<") && type.ends_with('>') && !contains(type, ",");
}

std::optional<Quantity> product(const std::optional<Quantity>& left,
                                const std::optional<Quantity>& right) {
  return left && right ? combine("*", *left, *right) : std::nullopt;
}

/// A class, or the program, may replace `operator new` to get managed memory.
bool isPlainNew(const SyntaxTree& tree, const Node& node) {
  return node.kind == "CXXNew" && contains(node.dump, " Function 0x") &&
         node.dump.ends_with("size_t)'") &&
         std::ranges::none_of(tree.functions(), [](const Node* function) {
           return function->kind == "Function" && contains(function->dump, " operator new");
         });
}

}  // namespace

Value allocatedByRuntime(const Node& call, const Values& values) {
  const std::string_view name = calleeName(call);
  const bool isDevice = isOneOf(name, {"cudaMalloc", "cudaMallocPitch"}) ||
                        (name == "cudaMallocAsync" && argumentsOf(call).size() == 3);
  return {.memory = isDevice ? Memory::Device : Memory::Unknown,
          .capacity = name == "cudaMallocPitch" ? std::nullopt : values.of(call.child(2)).number,
          .origin = &call};
}

Value allocatedOnHost(const SyntaxTree& tree, const Node& node, const Values& values) {
  Value value = {.memory = Memory::Host, .origin = &node};
  const std::string_view name = calleeName(node);
  const Node& method = node.child(0);
  if (name == "malloc") {
    value.capacity = values.of(node.child(1)).number;
  } else if (name == "calloc") {
    value.capacity = product(values.of(node.child(1)).number, values.of(node.child(2)).number);
  } else if (isPlainNew(tree, node)) {
    const Quantity element = Quantity::sizeOf(trim(node.type.substr(0, node.type.size() - 1)));
    if (contains(node.dump, " array ") && node.type.ends_with('*')) {
      value.capacity = product(values.of(node.child(0)).number, element);
    }
  } else if (node.kind == "CXXMemberCall" && method.detail == "data" &&
             isPlainVector(method.child(0))) {
    return addressOfObject(tree, method);
  } else {
    return {};
  }
  return value;
}

Value addressOfObject(const SyntaxTree& tree, const Node& object) {
  const bool isElement = object.kind == "CXXOperatorCall" && object.any([](const Node& part) {
    return part.kind == "DeclRef" && contains(part.dump, "'operator[]'");
  });
  const bool isData = object.is("Member", "data") && contains(object.type, "bound member");
  if (isElement || isData) {
    const auto vector = std::ranges::find_if(object.children, isPlainVector);
    if (vector == object.children.end()) return {};
    const Node* declaration = tree.declaration(unwrapped(*vector).id);
    return {.memory = Memory::Host, .origin = declaration != nullptr ? declaration : &object};
  }
  const Node& root = withoutMembers(object);
  const Node* variable = root.kind == "DeclRef" ? tree.declaration(root.id) : nullptr;
  if (variable == nullptr || !variable->is({"Var", "ParmVar"}) || variable->type.ends_with('&') ||
      contains(variable->type, "(&)") || contains(variable->dump, " extern")) {
    return {};
  }
  const bool hasAttribute = std::ranges::any_of(
      variable->children, [](const Node& child) { return !child.isExpression; });
  // A member may be a reference, or the first of several that are copied together.
  if (hasAttribute || (&root != &object && !object.type.ends_with(']'))) return {};
  return {
      .memory = Memory::Host,
      .capacity = &root == &object ? std::optional(Quantity::sizeOf(object.type)) : std::nullopt,
      .origin = variable};
}

Value within(const Value& pointer) {
  return {.memory = pointer.memory, .origin = pointer.origin};
}

}  // namespace warpstep::lint
