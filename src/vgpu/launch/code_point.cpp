#include "vgpu/launch/code_point.h"

#include <span>

#include "base/error.h"
#include "ptx/dwarf/names.h"

namespace warpstep::vgpu {

SourcePlace sourceOf(CodePoint point) {
  return sourcesOf(point).front();
}

std::vector<SourcePlace> sourcesOf(CodePoint point) {
  const ptx::Function& function = *point.function;
  const std::string name = ptx::dwarf::sourceName(std::string(function.name));
  std::span<const ptx::LineEntry> lines;
  try {
    lines = function.body().lines;
  } catch (const Error&) {
    return {{.function = name}};
  }
  std::vector<SourcePlace> places;
  // The `.loc` of an inlined call comes before those of the code that was inlined there.
  std::optional<ptx::Location> call;
  for (size_t index = lines.size(); index-- > 0;) {
    const ptx::LineEntry& entry = lines[index];
    const ptx::Location& at = entry.location;
    if (entry.instruction > point.instruction || at.line == 0 || (call && at != *call)) continue;
    places.push_back({name, std::string(function.module->fileName(at.file)), at.line, at.column});
    call = entry.inlinedAt;
    if (call->line == 0) return places;
  }
  if (!call) return {{.function = name}};
  places.push_back(
      {name, std::string(function.module->fileName(call->file)), call->line, call->column});
  return places;
}

}  // namespace warpstep::vgpu
