#include "ptx/body.h"

#include <algorithm>

#include "base/text.h"

namespace warpstep::ptx {

uint32_t Body::registerCount() const {
  return registers.empty() ? 0 : registers.back().first + registers.back().count;
}

std::optional<uint32_t> Body::findRegister(std::string_view name) const {
  for (const RegisterDeclaration& declaration : registers) {
    if (!name.starts_with(declaration.name)) continue;
    const std::string_view rest = name.substr(declaration.name.size());
    if (!declaration.isNumbered) {
      if (rest.empty()) return declaration.first;
    } else if (const auto number = parseInteger<uint32_t>(rest)) {
      if (*number < declaration.count) return declaration.first + *number;
    }
  }
  return std::nullopt;
}

const RegisterDeclaration& Body::declarationOf(uint32_t registerIndex) const {
  return *(std::ranges::upper_bound(registers, registerIndex, {}, &RegisterDeclaration::first) - 1);
}

std::string Body::registerName(uint32_t registerIndex) const {
  const RegisterDeclaration& declaration = declarationOf(registerIndex);
  std::string name(declaration.name);
  if (declaration.isNumbered) name += std::to_string(registerIndex - declaration.first);
  return name;
}

}  // namespace warpstep::ptx
