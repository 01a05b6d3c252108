#pragma once

#include <string_view>

#include "debug/expression/tree_builder.h"

namespace warpstep::debug::expression {

/// What a name means as a value: a local, a member of `this` or a lambda's capture, a global, or
/// a constant such as `nullptr`. Null if it means none.
const Node* findValue(std::string_view name, Names& names, TreeBuilder& builder);

/// Says that there is no such name, and suggests the closest.
Error unknownName(std::string_view name, Names& names);

}  // namespace warpstep::debug::expression
