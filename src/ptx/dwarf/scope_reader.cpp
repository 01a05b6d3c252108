#include "ptx/dwarf/scope_reader.h"

#include <dwarf.h>

#include <algorithm>
#include <span>

#include "base/error.h"
#include "ptx/dwarf/names.h"

namespace warpstep::ptx::dwarf {
namespace {

using Kind = Location::Kind;

constexpr int kMaxNesting = 1000;

/// A PTX register's DWARF number is its name, read as a big-endian integer.
std::string registerName(uint64_t number) {
  std::string name;
  for (; number != 0; number >>= 8) name.insert(name.begin(), static_cast<char>(number));
  return name;
}

bool isConstant(const Dwarf_Op& operation) {
  return (operation.atom >= DW_OP_const1u && operation.atom <= DW_OP_consts) ||
         (operation.atom >= DW_OP_lit0 && operation.atom <= DW_OP_lit31);
}

int64_t constantOf(const Dwarf_Op& operation) {
  if (operation.atom >= DW_OP_lit0) return operation.atom - DW_OP_lit0;
  return static_cast<int64_t>(operation.number);
}

}  // namespace

Scope ScopeReader::readScope(const Die& die, int depth) {
  if (depth > kMaxNesting) throw Error("scopes in the debug information nest too deeply");
  Scope scope{.symbol = die.symbol(),
              .file = static_cast<int>(die.number(DW_AT_decl_file)),
              .line = static_cast<int>(die.number(DW_AT_decl_line)),
              .callFile = static_cast<int>(die.number(DW_AT_call_file)),
              .callLine = static_cast<int>(die.number(DW_AT_call_line)),
              .begin = std::string(image_.nameAt(die.address(DW_AT_low_pc))),
              .end = std::string(image_.nameAt(die.address(DW_AT_high_pc)))};
  for (const Die& child : die.children()) {
    const int tag = child.tag();
    if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
      scope.variables.push_back(readVariable(child));
      scope.variables.back().name = unqualified(scope.variables.back().name);
    } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) {
      scope.children.push_back(readScope(child, depth + 1));
    }
  }
  std::ranges::stable_sort(scope.variables, {}, [](const Variable& variable) {
    return variable.isParameter ? 0 : variable.line;
  });
  return scope;
}

Variable ScopeReader::readVariable(const Die& die) {
  Variable variable{.name = sourceName(die.text(DW_AT_name)),
                    .type = &types_.read(die.reference(DW_AT_type)),
                    .file = static_cast<int>(die.number(DW_AT_decl_file)),
                    .line = static_cast<int>(die.number(DW_AT_decl_line)),
                    .isParameter = die.tag() == DW_TAG_formal_parameter,
                    .addressClass = static_cast<AddressClass>(die.number(DW_AT_address_class))};
  if (die.attribute(DW_AT_const_value)) {
    variable.location = {.kind = Kind::Constant, .value = die.number(DW_AT_const_value)};
  } else {
    readLocations(die, variable);
  }
  return variable;
}

void ScopeReader::readLocations(const Die& die, Variable& variable) const {
  std::optional<Dwarf_Attribute> attribute = die.attribute(DW_AT_location);
  if (!attribute) return;
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  ptrdiff_t next = 0;
  while ((next = dwarf_getlocations(&*attribute, next, &base, &begin, &end, &operations, &count)) >
         0) {
    if (begin == 0) {
      variable.location = decode(operations, count);
    } else {
      variable.ranges.push_back({std::string(image_.nameAt(begin)), std::string(image_.nameAt(end)),
                                 decode(operations, count)});
    }
  }
}

Location ScopeReader::decode(const Dwarf_Op* operations, size_t count) const {
  if (count == 0) return {};
  const Dwarf_Op& first = *operations;
  Location location;
  if (first.atom == DW_OP_regx) {
    location = {Kind::Register, registerName(first.number)};
  } else if (first.atom == DW_OP_bregx) {
    location = {Kind::AtRegister, registerName(first.number), static_cast<int64_t>(first.number2)};
  } else if (first.atom == DW_OP_addr) {
    location = {Kind::AtSymbol, std::string(image_.nameAt(first.number)),
                Image::offsetAt(first.number)};
  } else if (isConstant(first)) {
    location = {.kind = Kind::Constant, .value = constantOf(first)};
  }
  for (const Dwarf_Op& operation : std::span(operations, count).subspan(1)) {
    const bool isValue = operation.atom == DW_OP_stack_value;
    if (operation.atom == DW_OP_plus_uconst && location.kind != Kind::Register) {
      location.value = static_cast<int64_t>(location.value + operation.number);
    } else if (isValue && location.kind == Kind::AtRegister && location.value == 0) {
      location.kind = Kind::Register;
    } else if (!isValue || location.kind != Kind::Constant) {
      return {};
    }
  }
  return location;
}

}  // namespace warpstep::ptx::dwarf
