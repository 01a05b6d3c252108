#include "ptx/dwarf/die.h"

#include <dwarf.h>

#include <algorithm>
#include <cstring>

namespace warpstep::ptx::dwarf {

std::vector<Die> Die::children() const {
  std::vector<Die> children;
  Dwarf_Die child;
  for (int status = dwarf_child(&die_, &child); status == 0;
       status = dwarf_siblingof(&child, &child)) {
    children.emplace_back(child);
  }
  return children;
}

std::optional<Dwarf_Attribute> Die::attribute(unsigned name) const {
  Dwarf_Attribute found;
  if (dwarf_attr_integrate(&die_, name, &found) == nullptr) return std::nullopt;
  return found;
}

std::string Die::text(unsigned name) const {
  std::optional<Dwarf_Attribute> found = attribute(name);
  const char* value = found ? dwarf_formstring(&*found) : nullptr;
  return value != nullptr ? value : "";
}

int64_t Die::number(unsigned name) const {
  std::optional<Dwarf_Attribute> found = attribute(name);
  if (!found) return 0;
  Dwarf_Word value = 0;
  Dwarf_Block block;
  if (dwarf_formudata(&*found, &value) != 0 && dwarf_formblock(&*found, &block) == 0) {
    std::memcpy(&value, block.data, std::min<size_t>(block.length, sizeof value));
  }
  return static_cast<int64_t>(value);
}

uint64_t Die::address(unsigned name) const {
  std::optional<Dwarf_Attribute> found = attribute(name);
  Dwarf_Addr value = 0;
  return found && dwarf_formaddr(&*found, &value) == 0 ? value : 0;
}

std::optional<Die> Die::reference(unsigned name) const {
  std::optional<Dwarf_Attribute> found = attribute(name);
  Dwarf_Die target;
  if (!found || dwarf_formref_die(&*found, &target) == nullptr) return std::nullopt;
  return Die(target);
}

std::string Die::symbol() const {
  for (const unsigned name : {DW_AT_MIPS_linkage_name, DW_AT_linkage_name}) {
    if (std::string found = text(name); !found.empty()) return found;
  }
  return text(DW_AT_name);
}

}  // namespace warpstep::ptx::dwarf
