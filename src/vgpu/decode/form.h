#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/types.h"

namespace warpstep::vgpu {

/// Thrown while decoding. A thread that gets to the instruction stops with its name.
struct Unsupported {
  std::string what;  ///< Empty if the instruction's own name says it.
};

inline void require(bool isSupported) {
  if (!isSupported) throw Unsupported();
}

/// An opcode's modifiers. Decoding takes those that it understands; any left over make the
/// instruction unsupported, so none is ever ignored by accident.
class Form {
 public:
  explicit Form(std::string_view opcode);

  /// "ld" of "ld.global.u32".
  std::string_view name() const { return name_; }
  bool hasModifiersLeft() const { return !modifiers_.empty(); }
  bool hasFloatType() const;
  bool has(std::string_view modifier) const;

  bool take(std::string_view modifier);
  /// The position in `choices` of the first modifier that is among them.
  std::optional<unsigned> takeOneOf(std::initializer_list<std::string_view> choices);
  /// Throws Unsupported if there is none.
  unsigned takeRequired(std::initializer_list<std::string_view> choices);
  /// Takes every modifier that starts with one of `prefixes`; true if there was one.
  bool takeAllStarting(std::initializer_list<std::string_view> prefixes);

  /// The first type that is left. Throws Unsupported if there is none.
  ptx::Type takeType();
  /// Generic if it names none.
  ptx::Space takeSpace();
  /// 1 without `.v2`, `.v4` or `.v8`.
  unsigned takeVectorLength();

 private:
  std::string_view name_;
  std::vector<std::string_view> modifiers_;
};

}  // namespace warpstep::vgpu
