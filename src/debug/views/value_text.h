#pragma once

#include <cstdint>
#include <optional>

#include "base/text.h"
#include "debug/model.h"

namespace warpstep::debug {

/// The address that `variable` holds; nothing unless it is a pointer.
inline std::optional<uint64_t> pointerValue(const Variable& variable) {
  const std::string_view text = variable.value;
  if (variable.isArray || !text.starts_with("0x")) return std::nullopt;
  return parseInteger<uint64_t>(text.substr(0, text.find(' ')), 16);
}

}  // namespace warpstep::debug
