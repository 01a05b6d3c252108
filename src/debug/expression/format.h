#pragma once

#include <string>

#include "debug/expression/object.h"

namespace warpstep::debug::expression {

/// The text of `Variable::value`. It reads no more than it shows, and never throws for a part
/// that has no value.
std::string format(const Object& object, const Machine& machine);

/// What a reference refers to; any other object as it is. Throws Unavailable.
Object followReference(const Object& object, const Machine& machine);

/// The members to show: all but empty bases.
std::vector<Member> shownMembers(const Type& type);

}  // namespace warpstep::debug::expression
