#include "debug/code/dropped_assignments.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/lists.h"
#include "base/text.h"
#include "debug/code/function_map.h"

namespace warpstep::debug {
namespace {

bool isWordCharacter(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_';
}

/// Whether the line is a whole statement that gives `name` a value: `name = …;`, `name += …;`,
/// `++name;`, or its declaration.
bool assigns(std::string_view line, std::string_view name, bool isDeclaration) {
  line = trim(line);
  if (!line.ends_with(';')) return false;
  const size_t sign = std::min(line.find('='), line.size() - 1);
  std::string_view target = trim(line.substr(0, sign));
  if (line[sign] == ';') {
    const std::string plain(name);
    return isOneOf(target, {"++" + plain, "--" + plain, plain + "++", plain + "--"});
  }
  target = trim(target.substr(0, target.find_last_not_of("+-*/%&|^<>") + 1));
  if (target == name) return true;
  return isDeclaration && target.ends_with(name) && !contains(target, "(") &&
         !isWordCharacter(target[target.size() - name.size() - 1]);
}

/// The instructions of one line of a routine.
struct Extent {
  uint32_t first = 0;
  uint32_t last = 0;
};

std::map<int, Extent> linesOfScope(const Local& local, const LineTable& lines) {
  std::map<int, Extent> extents;
  for (uint32_t at = local.begin; at < local.end; ++at) {
    const std::optional<SpotId> id = lines.spotIn(local.routine, lines.spotAt(at));
    if (!id || lines.spot(*id).file != lines.routines()[local.routine].file) continue;
    extents.try_emplace(lines.spot(*id).line, Extent{at, at}).first->second.last = at;
  }
  return extents;
}

/// Whether the next line is in another branch, which threads from this one do not reach.
bool startsOtherBranch(const SourceFile& file, int line, int nextLine) {
  while (++line <= nextLine) {
    const std::string_view code = file.code(line);
    if (contains(code, "else") || contains(code, "case ") || contains(code, "default")) return true;
  }
  return false;
}

}  // namespace

std::vector<uint32_t> findDroppedAssignments(const Local& local, const FunctionMap& function) {
  const SourceFile* file = function.lines().routines()[local.routine].file;
  if (local.variable.line == 0 || file == nullptr || !file->isUsers()) return {};
  const std::map<int, Extent> extents = linesOfScope(local, function.lines());
  if (extents.empty()) return {};

  std::vector<uint32_t> found;
  for (int line = local.variable.line; line < extents.rbegin()->first; ++line) {
    if (!assigns(file->code(line), local.variable.name, line == local.variable.line)) continue;
    const auto& [nextLine, next] = *extents.upper_bound(line);
    const auto own = extents.find(line);
    const bool hasCode = own != extents.end();
    const auto move = local.moves.lower_bound(hasCode ? own->second.first + 1 : next.first);
    const bool isKept = move != local.moves.end() &&
                        move->first <= (hasCode ? own->second.last + 1 : next.first) &&
                        (hasCode || move->second.kind == ptx::dwarf::Location::Kind::Constant);
    if (!isKept && !startsOtherBranch(*file, line, nextLine)) found.push_back(next.first);
  }
  return found;
}

}  // namespace warpstep::debug
