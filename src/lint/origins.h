#pragma once

// The expressions that make a pointer to memory of a known kind. Each function returns a Value
// that says nothing where its node is something else.

#include "lint/values.h"

namespace warpstep::lint {

/// What `cudaMalloc` or one of its kin stores.
Value allocatedByRuntime(const Node& call, const Values& values);

/// `malloc`, `calloc`, `new`, or a `std::vector`'s `data()`.
Value allocatedOnHost(const SyntaxTree& tree, const Node& node, const Values& values);

/// The address of a variable, a member of one, or an element of a `std::vector`.
Value addressOfObject(const SyntaxTree& tree, const Node& object);

/// A pointer somewhere into the same object.
Value within(const Value& pointer);

}  // namespace warpstep::lint
