#include "ptx/dwarf/type_reader.h"

#include <dwarf.h>

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "ptx/dwarf/names.h"

namespace warpstep::ptx::dwarf {
namespace {

using Kind = Type::Kind;

constexpr int kMaxNesting = 100;
constexpr uint64_t kPointerSize = 8;

/// nvcc describes C++ after lowering it to C, with mangled names behind such prefixes.
std::optional<std::string> nameBehind(std::string_view prefix, const std::string& name) {
  if (!name.starts_with(prefix)) return std::nullopt;
  return withoutHiddenNamespaces(demangle("_Z" + name.substr(prefix.size())));
}

bool isMadeUp(std::string_view name) {
  return name.starts_with("__C") && parseInteger<unsigned>(name.substr(3));
}

/// Sizes that no register has make a type opaque, so that readers may rely on them.
Type withScalarSize(Type type) {
  const bool fits = std::has_single_bit(type.size) && type.size <= 8;
  if (!fits || (type.kind == Kind::Float && type.size < 4)) type.kind = Kind::Struct;
  return type;
}

Type describeBase(const Die& die, Type type) {
  const int64_t encoding = die.number(DW_AT_encoding);
  type.kind = encoding == DW_ATE_boolean ? Kind::Bool
              : encoding == DW_ATE_float ? Kind::Float
                                         : Kind::Integer;
  type.isSigned = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
  return withScalarSize(std::move(type));
}

Type describeEnum(const Die& die, Type type) {
  type.kind = Kind::Enum;
  for (const Die& child : die.children()) {
    if (child.tag() != DW_TAG_enumerator) continue;
    type.enumerators.push_back(
        {sourceName(child.text(DW_AT_name)), child.number(DW_AT_const_value)});
  }
  // The underlying type is not recorded.
  const int64_t signBit = type.size < 8 ? int64_t{1} << (type.size * 8) >> 1 : INT64_MAX;
  type.isSigned = std::ranges::all_of(type.enumerators,
                                      [&](const Enumerator& one) { return one.value < signBit; });
  return withScalarSize(std::move(type));
}

uint64_t memberOffset(const Die& die) {
  std::optional<Dwarf_Attribute> location = die.attribute(DW_AT_data_member_location);
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (!location || dwarf_getlocation(&*location, &operations, &count) != 0 || count != 1) return 0;
  return operations->number;
}

}  // namespace

std::string TypeReader::nameOf(const Die& die) {
  const std::string name = die.text(DW_AT_name);
  if (isMadeUp(name)) return {};
  return nameBehind("__SO__", name).value_or(withoutHiddenNamespaces(demangle(name)));
}

const Type& TypeReader::read(const std::optional<Die>& die) {
  const Type& type = readNested(die, 0);
  while (!withoutMembers_.empty()) {
    const auto [owner, entry] = withoutMembers_.back();
    withoutMembers_.pop_back();
    for (const Die& child : entry.children()) {
      const bool isField = child.tag() == DW_TAG_member && !child.attribute(DW_AT_declaration);
      if (!isField && child.tag() != DW_TAG_inheritance) continue;
      Member member = readMember(child);
      if (member.name != "__vptr") owner->members.push_back(std::move(member));
    }
  }
  return type;
}

const Type& TypeReader::readNested(const std::optional<Die>& die, int depth) {
  if (!die) return void_;
  if (const auto known = byOffset_.find(die->offset()); known != byOffset_.end()) {
    return *known->second;
  }
  if (depth > kMaxNesting) throw Error("a type in the debug information nests too deeply");
  Type& type = types_.emplace_back(describe(*die, depth));
  byOffset_[die->offset()] = &type;
  if (type.kind == Kind::Struct) withoutMembers_.emplace_back(&type, *die);
  return type;
}

Type TypeReader::describe(const Die& die, int depth) {
  Type type{.name = nameOf(die), .size = static_cast<uint64_t>(die.number(DW_AT_byte_size))};
  const auto target = [&]() -> const Type& {
    return readNested(die.reference(DW_AT_type), depth + 1);
  };
  const auto alias = [&](Kind kind, const std::string& name) {
    return Type{.kind = kind, .name = name, .size = target().size, .target = &target()};
  };
  switch (die.tag()) {
    case DW_TAG_base_type:
      return describeBase(die, std::move(type));
    case DW_TAG_enumeration_type:
      return describeEnum(die, std::move(type));
    case DW_TAG_pointer_type:
      return {.kind = Kind::Pointer, .size = kPointerSize, .target = &target()};
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      return {.kind = Kind::Reference, .size = kPointerSize, .target = &target()};
    case DW_TAG_typedef:
      return alias(Kind::Typedef, type.name);
    case DW_TAG_const_type:
      return alias(Kind::Qualified, "const");
    case DW_TAG_volatile_type:
      return alias(Kind::Qualified, "volatile");
    case DW_TAG_restrict_type:
      return alias(Kind::Qualified, "__restrict__");
    case DW_TAG_array_type:
      return describeArray(die, target());
    case DW_TAG_subroutine_type:
      type = {.kind = Kind::Function, .target = &target()};
      for (const Die& parameter : die.children()) {
        type.members.push_back({.type = &readNested(parameter.reference(DW_AT_type), depth + 1)});
      }
      return type;
    case DW_TAG_unspecified_type:
      return type;
    default:
      type.kind = Kind::Struct;
      if (type.size == 2 && type.name == "__half") type.kind = Kind::Half;
      if (type.size == 2 && type.name == "__nv_bfloat16") type.kind = Kind::BFloat16;
      return type;
  }
}

Type TypeReader::describeArray(const Die& die, const Type& element) {
  const auto arrayOf = [](const Type& inner, uint64_t count) {
    return Type{.kind = Kind::Array, .size = inner.size * count, .target = &inner, .count = count};
  };
  const auto countOf = [](const Die& range) -> uint64_t {
    if (range.attribute(DW_AT_upper_bound)) return range.number(DW_AT_upper_bound) + uint64_t{1};
    return range.number(DW_AT_count);
  };
  const std::vector<Die> ranges = die.children();
  if (ranges.size() > kMaxNesting) throw Error("an array has too many dimensions");
  const Type* inner = &element;
  for (size_t at = ranges.size(); at-- > 1;) {
    inner = &types_.emplace_back(arrayOf(*inner, countOf(ranges[at])));
  }
  return arrayOf(*inner, ranges.empty() ? 0 : countOf(ranges.front()));
}

Member TypeReader::readMember(const Die& die) {
  Member member{.name = die.text(DW_AT_name),
                .type = &readNested(die.reference(DW_AT_type), 0),
                .offset = memberOffset(die)};
  // Only a lambda has a pointer without a name.
  if (member.name.empty() && member.type->plain().kind == Kind::Pointer) member.name = "this";
  if (die.tag() == DW_TAG_inheritance || member.name.starts_with("__b_") ||
      member.name.starts_with("__v_")) {
    member.isBase = true;
    member.name = member.type->plain().name;
  }
  if (const uint64_t bits = die.number(DW_AT_bit_size); bits > 0 && bits <= 64) {
    // DWARF 2 counts from the most significant bit of the storage unit.
    const uint64_t first = die.attribute(DW_AT_data_bit_offset)
                               ? die.number(DW_AT_data_bit_offset)
                               : (member.offset + die.number(DW_AT_byte_size)) * 8 -
                                     die.number(DW_AT_bit_offset) - bits;
    member.offset = first / 8;
    member.bitOffset = first % 8;
    member.bitSize = bits;
  }
  return member;
}

}  // namespace warpstep::ptx::dwarf
