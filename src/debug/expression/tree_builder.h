#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>

#include "debug/expression/node.h"
#include "debug/expression/types.h"

namespace warpstep::debug::expression {

/// Owns the nodes of one expression, and the types that it made.
struct Tree {
  std::deque<Node> nodes;
  TypeStore types;
  const Node* root = nullptr;
};

/// Applies C's typing rules. Each method throws Error if its operands do not fit.
class TreeBuilder {
 public:
  explicit TreeBuilder(Tree& tree) : tree_(tree) {}

  const Node* constant(const Type& type, Scalar value);
  const Node* symbol(const Symbol& symbol);
  /// `.` and `->` alike, as in gdb.
  const Node* member(const Node* object, std::string_view name);
  const Node* index(const Node* array, const Node* index);
  /// gdb's `first@count`.
  const Node* repeat(const Node* first, uint64_t count);
  const Node* cast(const Type& type, const Node* operand);
  const Node* call(std::string_view function, std::span<const Node* const> arguments);

  /// `sign` is the operator as it is written.
  const Node* unary(std::string_view sign, const Node* operand);
  const Node* binary(std::string_view sign, const Node* left, const Node* right);
  const Node* assign(std::string_view sign, const Node* target, const Node* value);
  const Node* increment(std::string_view sign, const Node* target, bool isPostfix);
  const Node* choose(const Node* condition, const Node* ifTrue, const Node* ifFalse);
  const Node* sequence(const Node* first, const Node* second);
  const Node* toBool(const Node* operand);

 private:
  const Node* add(const Node& node) { return &tree_.nodes.emplace_back(node); }
  const Node* followReference(const Node* node);
  /// Turns an array into a pointer to its first element.
  const Node* decay(const Node* node);
  const Node* converted(const Node* node, const Type& type);
  const Node* dereference(const Node* pointer);
  const Node* pointerArithmetic(std::string_view sign, Operation operation, const Node* left,
                                const Node* right);
  const Node* callMath(std::string_view function, std::span<const Node* const> arguments);

  Tree& tree_;
};

}  // namespace warpstep::debug::expression
