#include "ptx/types.h"

#include <algorithm>
#include <array>

namespace warpstep::ptx {
namespace {

struct TypeFacts {
  std::string_view name;
  unsigned size;
};

/// Both tables are in the order of their enumeration.
constexpr std::array<std::string_view, 6> kSpaces = {"generic", "global", "const",
                                                     "shared",  "local",  "param"};
constexpr auto kTypes = std::to_array<TypeFacts>({
    {"pred", 1},   {"b8", 1},     {"b16", 2},  {"b32", 4},   {"b64", 8},   {"b128", 16},
    {"u8", 1},     {"u16", 2},    {"u32", 4},  {"u64", 8},   {"u16x2", 4}, {"s8", 1},
    {"s16", 2},    {"s32", 4},    {"s64", 8},  {"s16x2", 4}, {"f16", 2},   {"f16x2", 4},
    {"bf16", 2},   {"bf16x2", 4}, {"tf32", 4}, {"f32", 4},   {"f64", 8},   {"e4m3x2", 2},
    {"e5m2x2", 2}, {"texref", 8},
});
static_assert(kTypes.size() == static_cast<size_t>(Type::Opaque) + 1);

}  // namespace

std::optional<Space> spaceNamed(std::string_view name) {
  const auto* found = std::find(kSpaces.begin() + 1, kSpaces.end(), name);
  if (found == kSpaces.end()) return std::nullopt;
  return static_cast<Space>(found - kSpaces.begin());
}

std::optional<Type> typeNamed(std::string_view name) {
  const auto* found = std::ranges::find(kTypes, name, &TypeFacts::name);
  if (found != kTypes.end()) return static_cast<Type>(found - kTypes.begin());
  if (name == "samplerref" || name == "surfref") return Type::Opaque;
  return std::nullopt;
}

std::string_view toString(Space space) {
  return kSpaces[static_cast<size_t>(space)];
}

std::string_view toString(Type type) {
  return kTypes[static_cast<size_t>(type)].name;
}

unsigned sizeOf(Type type) {
  return kTypes[static_cast<size_t>(type)].size;
}

bool isSigned(Type type) {
  return type >= Type::S8 && type <= Type::S16x2;
}

bool isFloat(Type type) {
  return type >= Type::F16 && type <= Type::E5M2x2;
}

}  // namespace warpstep::ptx
