#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace warpstep {

/// 16 hexadecimal digits that stay the same across runs and builds (FNV-1a). For naming cache
/// entries; it is no defence against a deliberate collision.
inline std::string hashText(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

}  // namespace warpstep
