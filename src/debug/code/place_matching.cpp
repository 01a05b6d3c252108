#include "debug/code/place_matching.h"

#include "base/text.h"
#include "ptx/dwarf/names.h"

namespace warpstep::debug {
namespace {

std::string compact(std::string_view function) {
  // "operator()" alone ends in parentheses that are no parameters.
  const std::string visible = ptx::dwarf::withoutHiddenNamespaces(std::string(trim(function)));
  std::string name(visible.ends_with("operator()") ? visible : functionName(visible));
  std::erase(name, ' ');
  return name;
}

std::string withoutTemplateArguments(std::string_view name) {
  std::string bare;
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    if (depth == 0 && bare.ends_with("operator") && name[at] != '(') {
      return bare + std::string(name.substr(at));
    }
    if (name[at] == '<') ++depth;
    if (depth == 0) bare += name[at];
    if (name[at] == '>' && depth > 0) --depth;
  }
  return bare;
}

}  // namespace

std::string bareName(std::string_view function) {
  return withoutTemplateArguments(compact(function));
}

bool namesRoutine(std::string_view name, const Routine& routine) {
  if (routine.file == nullptr || !routine.file->isUsers() || !routine.firstStatement) return false;
  if (name == routine.symbol) return true;
  const std::string wanted = compact(name);
  std::string full = routine.name;
  std::erase(full, ' ');
  const std::string_view last = ptx::dwarf::unqualified(full);
  const std::string withBareLast =
      full.substr(0, full.size() - last.size()) + withoutTemplateArguments(last);
  for (const std::string& form : {full, withBareLast, withoutTemplateArguments(full)}) {
    if (ptx::dwarf::isTailOf(wanted, form) || wanted == "::" + form) return true;
  }
  return false;
}

std::vector<const SourceFile*> filesNamed(const fs::path& path, const fs::path& userPath,
                                          const ModuleMap& module) {
  const std::string tail = "/" + path.lexically_normal().string();
  std::vector<const SourceFile*> found;
  for (const auto& [number, compiledName] : module.module().files()) {
    const SourceFile* file = module.file(number);
    if (file == nullptr) continue;
    const bool endsInIt = file->path().native().ends_with(tail) || compiledName.ends_with(tail);
    if (file->path() == userPath || (path.is_relative() && endsInIt)) found.push_back(file);
  }
  return found;
}

}  // namespace warpstep::debug
