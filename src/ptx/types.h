#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace warpstep::ptx {

/// PTX's state spaces. `Generic` stands for an access that names none.
enum class Space : uint8_t { Generic, Global, Const, Shared, Local, Param };

// clang-format off
enum class Type : uint8_t {
  Pred,
  B8, B16, B32, B64, B128,
  U8, U16, U32, U64, U16x2,
  S8, S16, S32, S64, S16x2,
  F16, F16x2, BF16, BF16x2, TF32, F32, F64, E4M3x2, E5M2x2,
  Opaque,  ///< A reference to a texture, sampler or surface.
};
// clang-format on

/// Names have no leading dot: "shared", "u32".
std::optional<Space> spaceNamed(std::string_view name);
std::optional<Type> typeNamed(std::string_view name);
std::string_view toString(Space space);
std::string_view toString(Type type);

/// In bytes; 1 for a predicate.
unsigned sizeOf(Type type);
bool isSigned(Type type);
bool isFloat(Type type);

}  // namespace warpstep::ptx
