#include "debug/code/line_table.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "debug/code/module_map.h"
#include "ptx/dwarf/names.h"

namespace warpstep::debug {

class LineTable::Builder {
 public:
  Builder(LineTable& table, const ptx::Function& function, const ModuleMap& module)
      : table_(table),
        body_(function.body()),
        module_(module),
        count_(body_.instructions.size()),
        found_(count_) {
    const std::string symbol(function.name);
    Routine own{.symbol = symbol,
                .name = ptx::dwarf::sourceName(symbol),
                .scope = module.debugInfo().function(symbol),
                .end = count_};
    if (!body_.lines.empty()) {
      own.file = module.file(body_.lines.front().location.file);
      own.signatureLine = static_cast<int>(body_.lines.front().location.line);
    }
    table_.routines_.push_back(std::move(own));
  }

  void build(const ControlFlow& flow) {
    if (const ptx::dwarf::Scope* scope = table_.routines_.front().scope) {
      owner_.assign(count_, 0);
      addInlinedCalls(*scope, 0);
      for (uint32_t at = 0; at < count_; ++at) found_[at] = spotByScopes(at);
    } else {
      placeByDirectives();
    }
    fillGaps(flow);
    if (!owner_.empty()) startStatementsOnTheirFirstLines();
    findBeginnings();
  }

 private:
  SpotId intern(RoutineId routine, uint32_t file, uint32_t line, bool isPrologue = false) {
    const auto [entry, isNew] =
        spotIds_.try_emplace({routine, file, line, isPrologue}, table_.spots_.size());
    if (isNew) {
      table_.spots_.push_back({routine, module_.file(file), static_cast<int>(line), isPrologue});
    }
    return entry->second;
  }

  /// nvcc gives the code that sets up a frame the signature's line, with column 0.
  SpotId intern(RoutineId routine, const ptx::Location& location) {
    const bool isPrologue = routine == 0 && location.column == 0 &&
                            location == body_.lines.front().location && body_.lines.size() > 1;
    return intern(routine, location.file, location.line, isPrologue);
  }

  void addInlinedCalls(const ptx::dwarf::Scope& scope, RoutineId caller) {
    for (const ptx::dwarf::Scope& child : scope.children) {
      if (child.symbol.empty()) {
        addInlinedCalls(child, caller);
        continue;
      }
      const auto [begin, end] = instructionsOf(child, body_, {0, 0});
      const auto id = static_cast<RoutineId>(table_.routines_.size());
      table_.routines_.push_back({.symbol = child.symbol,
                                  .name = ptx::dwarf::sourceName(child.symbol),
                                  .file = module_.file(child.file),
                                  .signatureLine = child.line,
                                  .calledAt = intern(caller, child.callFile, child.callLine),
                                  .scope = &child,
                                  .begin = begin,
                                  .end = end});
      std::fill(owner_.begin() + begin, owner_.begin() + end, id);
      addInlinedCalls(child, id);
    }
  }

  std::optional<SpotId> spotByScopes(uint32_t at) {
    const ptx::Location& location = body_.instructions[at].location;
    if (location.line == 0) return std::nullopt;
    if (const std::optional<SpotId> call = callMarkedAt(at)) return call;
    return intern(routineWith(location, owner_[at]), location);
  }

  /// Before inlined code nvcc puts a jump with the line of the innermost call, outside all the
  /// scopes that begin there.
  std::optional<SpotId> callMarkedAt(uint32_t at) const {
    const ptx::Instruction& jump = body_.instructions[at];
    if (at + 1 == count_ || !isOpcode(jump, "bra")) return std::nullopt;
    for (const Routine* routine = &table_.routines_[owner_[at + 1]];
         routine->calledAt && routine->begin == at + 1;
         routine = &table_.routineOf(*routine->calledAt)) {
      const Spot& call = table_.spots_[*routine->calledAt];
      if (call.file == module_.file(jump.location.file) &&
          call.line == static_cast<int>(jump.location.line)) {
        return routine->calledAt;
      }
    }
    return std::nullopt;
  }

  /// A scope is one range, so it may cover some of its callers' code. A line belongs to the
  /// routine whose signature is the closest above it.
  RoutineId routineWith(const ptx::Location& location, RoutineId innermost) const {
    RoutineId best = innermost;
    int closest = 0;
    for (RoutineId id = innermost;;) {
      const Routine& routine = table_.routines_[id];
      if (routine.file == module_.file(location.file) && routine.signatureLine > closest &&
          routine.signatureLine <= static_cast<int>(location.line)) {
        best = id;
        closest = routine.signatureLine;
      }
      if (!routine.calledAt) return best;
      id = table_.spots_[*routine.calledAt].routine;
    }
  }

  /// With -lineinfo, `inlined_at` names the latest `.loc` of the call.
  void placeByDirectives() {
    std::map<std::tuple<uint32_t, uint32_t, uint32_t>, SpotId> latest;
    const auto keyOf = [](const ptx::Location& at) {
      return std::tuple(at.file, at.line, at.column);
    };
    for (size_t index = 0; index < body_.lines.size(); ++index) {
      const ptx::LineEntry& entry = body_.lines[index];
      if (entry.location.line == 0) continue;
      RoutineId routine = 0;
      if (entry.inlinedAt.line != 0) {
        const auto call = latest.find(keyOf(entry.inlinedAt));
        routine =
            inlinedRoutine(call != latest.end() ? call->second : intern(0, entry.inlinedAt), entry);
      }
      const SpotId spot = latest[keyOf(entry.location)] = intern(routine, entry.location);
      const uint32_t end =
          index + 1 < body_.lines.size() ? body_.lines[index + 1].instruction : count_;
      std::fill(found_.begin() + entry.instruction, found_.begin() + end, spot);
    }
  }

  RoutineId inlinedRoutine(SpotId call, const ptx::LineEntry& entry) {
    const auto [known, isNew] =
        routineIds_.try_emplace({call, entry.inlinedFunction}, table_.routines_.size());
    if (isNew) {
      const std::string symbol = module_.debugInfo().inlinedSymbol(entry.inlinedFunction);
      table_.routines_.push_back({.symbol = symbol,
                                  .name = ptx::dwarf::sourceName(symbol),
                                  .file = module_.file(entry.location.file),
                                  .calledAt = call});
    }
    return known->second;
  }

  /// Code without a line goes with what falls through to it, else with what follows it.
  void fillGaps(const ControlFlow& flow) {
    for (uint32_t at = 1; at < count_; ++at) {
      const std::span<const uint32_t> before = flow.predecessors(at);
      const bool fallsThrough = before.size() == 1 && before.front() == at - 1 &&
                                !isOpcode(body_.instructions[at - 1], "bra");
      if (!found_[at] && fallsThrough) found_[at] = found_[at - 1];
    }
    table_.spotAt_.resize(count_);
    const auto last = std::find_if(found_.rbegin(), found_.rend(),
                                   [](const std::optional<SpotId>& spot) { return spot; });
    SpotId following = last != found_.rend() ? **last : intern(0, 0, 0);
    for (uint32_t at = count_; at-- > 0;) {
      table_.spotAt_[at] = following = found_[at].value_or(following);
    }
  }

  /// A statement over several lines may compute its later ones first. Its very first instruction
  /// is given to the first line, so that a stop there comes before any of it has run.
  void startStatementsOnTheirFirstLines() {
    std::vector<bool> isSeen(table_.spots_.size());
    for (uint32_t at = 0; at < count_; ++at) {
      const SpotId id = table_.spotAt_[at];
      const Spot& spot = table_.spots_[id];
      if (isSeen[id] || !spot.isUsers()) continue;
      isSeen[id] = true;
      const size_t column = body_.instructions[at].location.column - size_t{1};
      uint32_t start = at;
      for (; start > 0; --start) {
        const std::optional<SpotId> before = table_.spotIn(spot.routine, table_.spotAt_[start - 1]);
        const Spot& earlier = table_.spots_[before.value_or(id)];
        if (earlier.file != spot.file || earlier.line <= spot.line) break;
        if (!spot.file->reaches(spot.line, column, earlier.line)) break;
      }
      const bool leavesCode = start + 1 < at && table_.spotAt_[start] == table_.spotAt_[start + 1];
      if (leavesCode && table_.spots_[table_.spotAt_[start]].routine == spot.routine) {
        table_.spotAt_[start] = id;
      }
    }
  }

  void findBeginnings() {
    for (uint32_t at = 0; at < count_; ++at) {
      for (std::optional<SpotId> id = table_.spotAt_[at];
           id && table_.spots_[*id].firstInstruction == UINT32_MAX;
           id = table_.routineOf(*id).calledAt) {
        Spot& spot = table_.spots_[*id];
        spot.firstInstruction = at;
        Routine& routine = table_.routines_[spot.routine];
        if (!routine.firstStatement && !spot.isPrologue) routine.firstStatement = id;
      }
    }
  }

  LineTable& table_;
  const ptx::Body& body_;
  const ModuleMap& module_;
  uint32_t count_;
  std::vector<RoutineId> owner_;
  std::vector<std::optional<SpotId>> found_;
  std::map<std::tuple<RoutineId, uint32_t, uint32_t, bool>, SpotId> spotIds_;
  std::map<std::pair<SpotId, std::string_view>, RoutineId> routineIds_;
};

LineTable::LineTable(const ptx::Function& function, const ControlFlow& flow,
                     const ModuleMap& module) {
  Builder(*this, function, module).build(flow);
}

std::vector<SpotId> LineTable::pathOf(SpotId inner) const {
  std::vector<SpotId> path;
  for (std::optional<SpotId> id = inner; id; id = routineOf(*id).calledAt) path.push_back(*id);
  return path;
}

bool LineTable::isWithin(SpotId inner, SpotId outer) const {
  return spotIn(spots_[outer].routine, inner) == outer;
}

std::optional<SpotId> LineTable::spotIn(RoutineId routine, SpotId inner) const {
  std::optional<SpotId> id = inner;
  while (id && spots_[*id].routine != routine) id = routineOf(*id).calledAt;
  return id;
}

std::pair<uint32_t, uint32_t> instructionsOf(const ptx::dwarf::Scope& scope, const ptx::Body& body,
                                             std::pair<uint32_t, uint32_t> outer) {
  const auto begin = body.labels.find(scope.begin);
  const auto end = body.labels.find(scope.end);
  if (begin == body.labels.end() || end == body.labels.end()) return outer;
  return {begin->second, std::max(begin->second, end->second)};
}

}  // namespace warpstep::debug
