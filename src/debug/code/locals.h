#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "debug/code/line_table.h"
#include "ptx/dwarf/scope.h"

namespace warpstep::debug {

class FunctionMap;

/// A parameter or variable of a routine.
struct Local {
  ptx::dwarf::Variable variable;
  RoutineId routine = 0;
  uint32_t begin = 0;  ///< The instructions of its scope.
  uint32_t end = 0;
  int lastLine = 0;  ///< Of its scope, where the instructions are only a bound; else 0.
  int depth = 0;     ///< Of its scope; deeper names hide others.
  /// Where it moves to as a thread passes each of these instructions. Empty if it stays put.
  std::map<uint32_t, ptx::dwarf::Location> moves;

  /// It lives outside the frame: it is `__shared__` or `static`.
  bool isStatic() const;
};

/// One place where a thread may have a variable's value.
struct Home {
  ptx::dwarf::Location location;
  uint32_t registerIndex = 0;  ///< Where the location names one.
  /// The registers that it was copied from. It has a value only if they were written too.
  std::vector<uint32_t> sources;
  bool isSetInLoop = false;
};

/// A function's variables, and where they are.
///
/// Location lists follow the order of the text, so a thread that took another branch would be
/// shown the wrong register. Here only the start of each range counts: it is an assignment, and
/// the control flow tells which assignments can be the latest.
class Locals {
 public:
  explicit Locals(const FunctionMap& function);

  /// By routine, then in the order of their declarations.
  const std::vector<Local>& all() const { return locals_; }
  /// Those whose scope holds a thread at `instruction`, in the routine of `spot`.
  std::vector<const Local*> inScope(uint32_t instruction, SpotId spot) const;
  /// Whether such a thread has come as far as the declaration.
  bool isDeclared(const Local& local, uint32_t instruction, SpotId spot) const;
  /// The latest in the text first. None if no thread can have assigned it.
  std::vector<Home> homesOf(const Local& local, uint32_t instruction) const;

 private:
  /// The nearest moves on all paths back from an instruction, and the instructions since.
  struct Trail {
    std::set<uint32_t, std::greater<>> moves;
    std::vector<bool> passed;
  };

  Trail walkBack(const Local& local, uint32_t instruction, const std::set<uint32_t>& ignored) const;
  bool copiesValueOf(const Local& local, uint32_t instruction) const;
  std::vector<Home> homesOn(const Local& local, const Trail& trail) const;
  void addArguments();
  void addDroppedAssignments(Local& local) const;
  void turnIntoMove(Local& local) const;
  bool isHiddenAnywhere(const Local& local) const;
  void addScope(const ptx::dwarf::Scope& scope, const Local& context);
  void addMoves(Local& local) const;
  void addTruthValues();
  Home homeAt(const ptx::dwarf::Location& location) const;
  std::vector<Home> fixedHomes(const Local& local) const;
  const std::vector<uint32_t>& writersOf(uint32_t registerIndex) const;

  const FunctionMap& function_;
  const ptx::Body& body_;
  std::vector<Local> locals_;
  std::unordered_map<uint32_t, std::vector<uint32_t>> writers_;
};

}  // namespace warpstep::debug
