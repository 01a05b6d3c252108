#include "ptx/dwarf/names.h"

#include "base/text.h"

namespace warpstep::ptx::dwarf {

std::string withoutHiddenNamespaces(std::string name) {
  for (const std::string_view start : {"_INTERNAL_", "(anonymous namespace)", "_GLOBAL__N_"}) {
    for (size_t at = name.find(start); at != std::string::npos; at = name.find(start, at)) {
      const size_t end = name.find("::", at);
      if (end == std::string::npos) break;
      name.erase(at, end + 2 - at);
    }
  }
  return name;
}

std::string sourceName(const std::string& symbol) {
  // With -rdc, a static name gets the prefix "__nv_static_<length>__<id of that length>_".
  constexpr std::string_view kStatic = "__nv_static_";
  const size_t mangled = symbol.starts_with(kStatic) ? symbol.find("__Z", kStatic.size()) : 0;
  const bool hasPrefix = mangled != 0 && mangled != std::string::npos;
  const std::string name =
      withoutHiddenNamespaces(demangle(hasPrefix ? symbol.substr(mangled + 1) : symbol));
  return std::string(functionName(name));
}

bool isTailOf(std::string_view name, std::string_view qualified) {
  if (!qualified.ends_with(name)) return false;
  qualified.remove_suffix(name.size());
  return qualified.empty() || qualified.ends_with("::");
}

std::string_view unqualified(std::string_view name) {
  int depth = 0;
  for (size_t at = name.size(); at-- > 1;) {
    if (name[at] == '>' || name[at] == ')') ++depth;
    if (name[at] == '<' || name[at] == '(') --depth;
    if (depth == 0 && name[at] == ':' && name[at - 1] == ':') return name.substr(at + 1);
  }
  return name;
}

}  // namespace warpstep::ptx::dwarf
