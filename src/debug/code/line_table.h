#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "debug/code/control_flow.h"
#include "debug/code/source_files.h"
#include "debug/model.h"
#include "ptx/dwarf/scope.h"
#include "ptx/module.h"

namespace warpstep::debug {

class ModuleMap;

using RoutineId = uint32_t;
using SpotId = uint32_t;

/// What the user sees as a function: a PTX function's own code, or a call inlined into it.
struct Routine {
  std::string symbol;
  std::string name;
  const SourceFile* file = nullptr;  ///< Null without line information.
  int signatureLine = 0;
  std::optional<SpotId> calledAt;            ///< Nothing for the function's own code.
  const ptx::dwarf::Scope* scope = nullptr;  ///< Null without -G.
  uint32_t begin = 0;                        ///< Its instructions, as far as `scope` tells.
  uint32_t end = 0;
  std::optional<SpotId> firstStatement;
};

/// A line of one routine. Through `calledAt`, the spots of a function form a tree.
struct Spot {
  RoutineId routine = 0;
  const SourceFile* file = nullptr;  ///< Null without line information.
  int line = 0;
  bool isPrologue = false;
  uint32_t firstInstruction = UINT32_MAX;  ///< Of its own code or of the calls inlined there.

  SourceLine source() const {
    return file != nullptr ? SourceLine{file->path(), line} : SourceLine{};
  }
  bool isUsers() const { return file != nullptr && file->isUsers(); }
};

/// Gives each instruction of a function its spot.
class LineTable {
 public:
  LineTable(const ptx::Function& function, const ControlFlow& flow, const ModuleMap& module);

  /// The function's own code comes first.
  const std::vector<Routine>& routines() const { return routines_; }
  const std::vector<Spot>& spots() const { return spots_; }
  const Spot& spot(SpotId id) const { return spots_[id]; }
  const Routine& routineOf(SpotId id) const { return routines_[spots_[id].routine]; }

  /// The innermost.
  SpotId spotAt(uint32_t instruction) const { return spotAt_[instruction]; }
  /// `inner`, and the spots of the inlined calls that lead to it, from the inside out.
  std::vector<SpotId> pathOf(SpotId inner) const;
  /// Whether `outer` is on that path.
  bool isWithin(SpotId inner, SpotId outer) const;
  /// The spot on that path that belongs to `routine`.
  std::optional<SpotId> spotIn(RoutineId routine, SpotId inner) const;

 private:
  class Builder;

  std::vector<Routine> routines_;
  std::vector<Spot> spots_;
  std::vector<SpotId> spotAt_;
};

/// The instructions of a scope; those of `outer` where its labels are missing.
std::pair<uint32_t, uint32_t> instructionsOf(const ptx::dwarf::Scope& scope, const ptx::Body& body,
                                             std::pair<uint32_t, uint32_t> outer);

}  // namespace warpstep::debug
