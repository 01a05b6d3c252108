#include "ptx/dwarf/type.h"

#include "base/text.h"

namespace warpstep::ptx::dwarf {
namespace {

using Kind = Type::Kind;

std::string spaced(const std::string& left, const std::string& right) {
  return right.empty() ? left : left + " " + right;
}

/// C's declarations read from the inside out, so `declarator` grows on the way to the named type.
std::string spellAround(const Type& type, const std::string& declarator) {
  switch (type.kind) {
    case Kind::Pointer:
    case Kind::Reference: {
      const std::string inner = (type.kind == Kind::Pointer ? "*" : "&") + declarator;
      const bool bindsLooser =
          type.target->kind == Kind::Array || type.target->kind == Kind::Function;
      return spellAround(*type.target, bindsLooser ? "(" + inner + ")" : inner);
    }
    case Kind::Array:
      return spellAround(*type.target,
                         declarator + "[" + (type.count ? std::to_string(type.count) : "") + "]");
    case Kind::Function: {
      std::vector<std::string> parameters;
      parameters.reserve(type.members.size());
      for (const Member& parameter : type.members) parameters.push_back(spell(*parameter.type));
      return spellAround(*type.target, declarator + "(" + join(parameters, ", ") + ")");
    }
    case Kind::Qualified:
      if (type.target->kind != Kind::Pointer) {
        return type.name + " " + spellAround(*type.target, declarator);
      }
      return spellAround(*type.target, " " + spaced(type.name, declarator));
    default:
      return spaced(type.name.empty() ? "{...}" : type.name, declarator);
  }
}

}  // namespace

std::string spell(const Type& type) {
  return spellAround(type, "");
}

}  // namespace warpstep::ptx::dwarf
