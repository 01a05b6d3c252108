#pragma once

#include <string>
#include <string_view>

namespace warpstep::ptx::dwarf {

/// What the source calls a symbol: demangled, without a function's return type and parameters,
/// and without the namespaces that nvcc wraps round names of internal linkage.
std::string sourceName(const std::string& symbol);

/// The same for a name that is demangled already.
std::string withoutHiddenNamespaces(std::string name);

/// Whether `name` is `qualified`, or its end after a `::`.
bool isTailOf(std::string_view name, std::string_view qualified);

/// What follows the last `::` outside brackets.
std::string_view unqualified(std::string_view name);

}  // namespace warpstep::ptx::dwarf
