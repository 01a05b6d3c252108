#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "debug/code/function_map.h"
#include "debug/code/module_map.h"

namespace warpstep::debug {

/// Without parameters, template arguments and spaces, whose spelling differs from tool to tool.
std::string bareName(std::string_view function);

/// Whether the user's `name` means this routine, which must be the user's. As in gdb, it may lack
/// outer scopes and template arguments.
bool namesRoutine(std::string_view name, const Routine& routine);

/// The module's files that `path`, or a path that ends in it, names.
std::vector<const SourceFile*> filesNamed(const fs::path& path, const fs::path& userPath,
                                          const ModuleMap& module);

}  // namespace warpstep::debug
