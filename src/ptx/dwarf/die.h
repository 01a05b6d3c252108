#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace warpstep::ptx::dwarf {

/// One debugging information entry. Attributes that it lacks come from its abstract origin.
class Die {
 public:
  explicit Die(Dwarf_Die die) : die_(die) {}

  int tag() const { return dwarf_tag(&die_); }
  uint64_t offset() const { return dwarf_dieoffset(&die_); }
  std::vector<Die> children() const;

  std::optional<Dwarf_Attribute> attribute(unsigned name) const;
  /// Each of these gives its type's empty value if the attribute is missing.
  std::string text(unsigned name) const;
  int64_t number(unsigned name) const;
  uint64_t address(unsigned name) const;
  std::optional<Die> reference(unsigned name) const;

  /// The linker's name, else the source's.
  std::string symbol() const;

 private:
  mutable Dwarf_Die die_;  ///< libdw caches in it.
};

}  // namespace warpstep::ptx::dwarf
