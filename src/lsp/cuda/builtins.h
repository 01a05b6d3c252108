#pragma once

#include <span>
#include <string_view>

namespace warpstep::lsp {

/// A word of the CUDA language that no header describes.
struct Builtin {
  /// "T name(parameters)" for a function, "T name" for a variable, and the bare word for a keyword.
  std::string_view declaration;
  std::string_view description;  ///< Markdown.

  std::string_view name() const;
  bool isFunction() const;
  bool isKeyword() const { return declaration == name(); }
};

std::span<const Builtin> builtins();

/// Null for any other name.
const Builtin* findBuiltin(std::string_view name);

}  // namespace warpstep::lsp
