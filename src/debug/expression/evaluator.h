#pragma once

#include <optional>

#include "debug/expression/node.h"
#include "debug/expression/object.h"

namespace warpstep::debug::expression {

/// For Minimum, Maximum and the operations from Add on.
Scalar combine(const Node& node, Scalar left, Scalar right);
/// For Call.
Scalar callMath(const Node& node, Scalar first, Scalar second);
/// Of a constant, also converted or negated. Nothing for any other node.
std::optional<Scalar> constantOf(const Node& node);

/// Walks a tree in one thread. It allocates nothing, as conditions run it for every thread.
class Evaluator {
 public:
  explicit Evaluator(const Machine& machine) : machine_(machine) {}

  Object locate(const Node& node);
  /// For a node of scalar type.
  Scalar compute(const Node& node);

 private:
  Object assign(const Node& node);

  const Machine& machine_;
  const Object* assignedTo_ = nullptr;
};

}  // namespace warpstep::debug::expression
