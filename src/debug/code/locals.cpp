#include "debug/code/locals.h"

#include <algorithm>
#include <set>
#include <utility>

#include "debug/code/dropped_assignments.h"
#include "debug/code/function_map.h"
#include "debug/code/module_map.h"
#include "debug/code/truth_values.h"

namespace warpstep::debug {
namespace {

using ptx::dwarf::AddressClass;
using ptx::dwarf::Location;
using OperandKind = ptx::Operand::Kind;

constexpr size_t kMaxCopiesFollowed = 4;

bool namesRegister(const Location& location) {
  return location.kind == Location::Kind::Register || location.kind == Location::Kind::AtRegister;
}

std::vector<uint32_t> writtenRegisters(const ptx::Instruction& instruction) {
  const bool onlyReads = isOpcode(instruction, "brx") || isOpcode(instruction, "call") ||
                         isOpcode(instruction, "nanosleep") ||
                         (instruction.opcode.starts_with("bar") &&
                          instruction.opcode.find(".red") == std::string_view::npos);
  if (onlyReads || instruction.operands.empty()) return {};
  const ptx::Operand& target = instruction.operands.front();
  if (target.kind == OperandKind::Register) return {target.index};
  std::vector<uint32_t> registers;
  if (target.kind == OperandKind::Address) return registers;
  for (const ptx::Operand& part : target.parts) {
    if (part.kind == OperandKind::Register) registers.push_back(part.index);
  }
  return registers;
}

bool isLost(const Home& home) {
  return home.location.kind == Location::Kind::Nowhere;
}

bool isCertain(const std::vector<Home>& homes) {
  return std::ranges::all_of(homes, [&](const Home& home) {
    return !isLost(home) && home.location == homes.front().location;
  });
}

/// Such as the iterators of a range-based `for`.
bool isMadeUp(const ptx::dwarf::Variable& variable) {
  return variable.name.empty() || (variable.line == 0 && variable.name != "this");
}

}  // namespace

bool Local::isStatic() const {
  return variable.location.kind == Location::Kind::AtSymbol &&
         (variable.addressClass == AddressClass::Shared ||
          variable.addressClass == AddressClass::Global ||
          variable.addressClass == AddressClass::Constant);
}

Locals::Locals(const FunctionMap& function)
    : function_(function), body_(function.function().body()) {
  for (uint32_t at = 0; at < body_.instructions.size(); ++at) {
    for (const uint32_t index : writtenRegisters(body_.instructions[at]))
      writers_[index].push_back(at);
  }
  const std::vector<Routine>& routines = function.lines().routines();
  for (RoutineId id = 0; id < routines.size(); ++id) {
    const Routine& routine = routines[id];
    if (routine.scope == nullptr) continue;
    addScope(*routine.scope, {.routine = id, .begin = routine.begin, .end = routine.end});
  }
  addTruthValues();
  addArguments();
  for (Local& local : locals_) addDroppedAssignments(local);
  std::ranges::stable_sort(locals_, {}, [](const Local& local) {
    return std::pair(local.routine, local.variable.isParameter ? 0 : local.variable.line);
  });
}

/// An argument that the code does not use as it came is still in its parameter.
void Locals::addArguments() {
  const ptx::dwarf::Scope* scope = function_.lines().routines().front().scope;
  const std::vector<ptx::Variable>& parameters = function_.function().parameters;
  const auto isOwnParameter = [](const Local& local) {
    return local.routine == 0 && local.variable.isParameter;
  };
  if (scope == nullptr ||
      std::cmp_not_equal(std::ranges::count_if(locals_, isOwnParameter), parameters.size()))
    return;
  auto parameter = parameters.begin();
  for (Local& local : locals_) {
    if (!isOwnParameter(local)) continue;
    const ptx::Variable& passed = *parameter++;
    const auto first = local.moves.find(0);
    const Location named = first != local.moves.end() ? first->second : local.variable.location;
    const std::vector<uint32_t>& writers = writersOf(homeAt(named).registerIndex);
    const bool isLoaded = std::ranges::any_of(writers, [&](uint32_t writer) {
      return function_.lines().spot(function_.lines().spotAt(writer)).isPrologue;
    });
    const bool isNeverLoaded = named.kind == Location::Kind::Nowhere ||
                               (named.kind == Location::Kind::Register && !isLoaded);
    if (isNeverLoaded && passed.size >= local.variable.type->size) {
      if (!writers.empty()) local.moves.try_emplace(writers.front() + 1, named);
      local.moves[0] = {Location::Kind::AtSymbol, std::string(passed.name)};
    }
  }
}

/// For a variable that was taken to have one value throughout.
void Locals::turnIntoMove(Local& local) const {
  const Location& location = local.variable.location;
  if (!local.moves.empty() || location.kind == Location::Kind::Nowhere) return;
  const std::vector<uint32_t>& writers = writersOf(homeAt(location).registerIndex);
  local.moves[writers.empty() ? local.begin : writers.front() + 1] = location;
}

void Locals::addDroppedAssignments(Local& local) const {
  const Location::Kind kind = local.variable.location.kind;
  const bool isInRegisters = kind == Location::Kind::Register || kind == Location::Kind::Nowhere ||
                             local.variable.addressClass == AddressClass::Parameter;
  const bool isReference = local.variable.type->plain().kind == ptx::dwarf::Type::Kind::Reference;
  if (!isInRegisters || isReference || isHiddenAnywhere(local)) return;
  Local moving = local;
  turnIntoMove(moving);
  const std::vector<uint32_t> dropped = findDroppedAssignments(moving, function_);
  for (const uint32_t at : dropped) moving.moves[at] = {};
  if (!dropped.empty()) local = std::move(moving);
}

bool Locals::isHiddenAnywhere(const Local& local) const {
  return std::ranges::any_of(locals_, [&](const Local& other) {
    return other.routine == local.routine && other.depth > local.depth &&
           local.begin <= other.begin && other.begin < local.end &&
           other.variable.name == local.variable.name;
  });
}

void Locals::addScope(const ptx::dwarf::Scope& scope, const Local& context) {
  for (const ptx::dwarf::Variable& variable : scope.variables) {
    if (isMadeUp(variable)) continue;
    Local& local = locals_.emplace_back(context);
    local.variable = variable;
    addMoves(local);
  }
  for (const ptx::dwarf::Scope& child : scope.children) {
    if (!child.symbol.empty()) continue;
    const auto [begin, end] = instructionsOf(child, body_, {context.begin, context.end});
    addScope(child,
             {.routine = context.routine, .begin = begin, .end = end, .depth = context.depth + 1});
  }
}

void Locals::addMoves(Local& local) const {
  for (const ptx::dwarf::LocationRange& range : local.variable.ranges) {
    const auto [begin, end] =
        instructionsOf({.begin = range.begin, .end = range.end}, body_, {1, 0});
    if (begin > end) continue;
    local.moves[begin] = range.location;
    if (range.location.kind != Location::Kind::Register) continue;
    // Neighbouring ranges with one register are merged, which hides the later moves.
    const std::vector<uint32_t>& writers = writersOf(homeAt(range.location).registerIndex);
    for (const uint32_t writer : writers) {
      const bool isOwn = writers.size() == 1 || copiesValueOf(local, writer);
      if (isOwn && begin <= writer && writer < end) local.moves[writer + 1] = range.location;
    }
  }
}

bool Locals::copiesValueOf(const Local& local, uint32_t instruction) const {
  const ptx::Instruction& copy = body_.instructions[instruction];
  return isOpcode(copy, "mov") && !copy.operands.empty() &&
         std::ranges::any_of(local.variable.ranges, [&](const ptx::dwarf::LocationRange& range) {
           return range.location.name == copy.operands.back().name;
         });
}

void Locals::addTruthValues() {
  const LineTable& lines = function_.lines();
  for (const TruthValue& truth : findTruthValues(function_)) {
    const Spot& spot = lines.spot(lines.spotAt(truth.instruction));
    const Location location{Location::Kind::Register, body_.registerName(truth.registerIndex)};
    const Local* known = nullptr;
    int depth = 0;
    for (const Local* local : inScope(truth.instruction, lines.spotAt(truth.instruction))) {
      depth = std::max(depth, local->depth);
      const bool isMeant = truth.declaredType != nullptr ? local->variable.line == spot.line
                                                         : local->variable.line <= spot.line;
      if (local->variable.name == truth.name && isMeant) known = local;
    }
    if (known == nullptr && truth.declaredType == nullptr) continue;
    if (known == nullptr) {
      known = &locals_.emplace_back(Local{
          .variable = {.name = truth.name,
                       .type = truth.declaredType,
                       .file =
                           static_cast<int>(body_.instructions[truth.instruction].location.file),
                       .line = spot.line},
          .routine = spot.routine,
          .begin = spot.firstInstruction,
          .end = lines.routines()[spot.routine].end,
          .lastLine = truth.lastLine,
          .depth = depth + 1});
    }
    Local& local = locals_[known - locals_.data()];
    if (local.variable.location.kind == Location::Kind::AtSymbol) continue;
    turnIntoMove(local);
    local.moves[truth.instruction + 1] = location;
  }
}

const std::vector<uint32_t>& Locals::writersOf(uint32_t registerIndex) const {
  static const std::vector<uint32_t> kNone;
  const auto found = writers_.find(registerIndex);
  return found == writers_.end() ? kNone : found->second;
}

std::vector<const Local*> Locals::inScope(uint32_t instruction, SpotId spot) const {
  const Spot& at = function_.lines().spot(spot);
  const Routine& routine = function_.lines().routineOf(spot);
  // The jump into inlined code counts as part of it.
  instruction = std::max(instruction, routine.begin);
  std::vector<const Local*> found;
  for (const Local& local : locals_) {
    const bool holdsIt =
        local.depth == 0 || (local.begin <= instruction && instruction < local.end);
    const bool holdsLine =
        local.lastLine == 0 || (local.variable.line <= at.line && at.line <= local.lastLine);
    if (local.routine == at.routine && holdsIt && holdsLine) found.push_back(&local);
  }
  return found;
}

bool Locals::isDeclared(const Local& local, uint32_t instruction, SpotId spot) const {
  const Spot& at = function_.lines().spot(spot);
  const ptx::dwarf::Variable& variable = local.variable;
  if (variable.isParameter) {
    return !at.isPrologue || variable.addressClass != AddressClass::Local;
  }
  if (local.isStatic() || at.file != function_.module().file(variable.file)) return true;
  return at.line > variable.line || (at.line == variable.line && instruction > at.firstInstruction);
}

Home Locals::homeAt(const Location& location) const {
  Home home{.location = location, .registerIndex = UINT32_MAX};
  if (!namesRegister(location)) return home;
  const std::optional<uint32_t> index = body_.findRegister(location.name);
  if (!index) return {.registerIndex = UINT32_MAX};
  home.registerIndex = *index;
  for (uint32_t copy = *index; home.sources.size() < kMaxCopiesFollowed;) {
    if (writersOf(copy).size() != 1) break;
    const ptx::Instruction& writer = body_.instructions[writersOf(copy).front()];
    if (!isOpcode(writer, "mov") || writer.operands.back().kind != OperandKind::Register) break;
    copy = home.sources.emplace_back(writer.operands.back().index);
  }
  return home;
}

std::vector<Home> Locals::fixedHomes(const Local& local) const {
  const Location& location = local.variable.location;
  std::vector<Home> homes = {homeAt(location)};
  if (local.variable.addressClass != AddressClass::Parameter) return homes;
  // The code uses its copy of a kernel's argument, so that is what an assignment must change.
  for (const ptx::Instruction& load : body_.instructions) {
    if (!load.opcode.starts_with("ld.param") || load.operands.size() != 2) continue;
    const ptx::Operand& from = load.operands[1];
    const bool loadsIt =
        !from.parts.empty() && from.parts[0].name == location.name && from.value == 0;
    const bool isScalar = local.variable.type->plain().kind != ptx::dwarf::Type::Kind::Struct;
    if (loadsIt && isScalar && load.operands[0].kind == OperandKind::Register) {
      return {homeAt({Location::Kind::Register, std::string(load.operands[0].name)}), homes[0]};
    }
  }
  return homes;
}

Locals::Trail Locals::walkBack(const Local& local, uint32_t instruction,
                               const std::set<uint32_t>& ignored) const {
  Trail trail{.passed = std::vector<bool>(body_.instructions.size())};
  std::vector<uint32_t> open = {instruction};
  while (!open.empty()) {
    const uint32_t at = open.back();
    open.pop_back();
    if (local.moves.contains(at) && !ignored.contains(at)) {
      trail.moves.insert(at);
      continue;
    }
    // Each turn of a loop has new variables.
    if (at == local.begin && local.depth > 1 && at < local.moves.begin()->first) continue;
    for (const uint32_t from : function_.flow().predecessors(at)) {
      if (!trail.passed[from]) open.push_back(from);
      trail.passed[from] = true;
    }
  }
  return trail;
}

std::vector<Home> Locals::homesOn(const Local& local, const Trail& trail) const {
  std::vector<Home> homes;
  for (const uint32_t at : trail.moves) {
    Home home = homeAt(local.moves.at(at));
    const bool isOverwritten = std::ranges::any_of(
        writersOf(home.registerIndex), [&](uint32_t writer) { return trail.passed[writer]; });
    if (isOverwritten) home = {};
    home.isSetInLoop = function_.flow().isInLoop(at);
    homes.push_back(std::move(home));
  }
  return homes;
}

std::vector<Home> Locals::homesOf(const Local& local, uint32_t instruction) const {
  if (local.moves.empty()) return fixedHomes(local);
  // nvcc lets a variable follow its value into the register that joins another variable's
  // branches. Where that leaves doubt, the value is still where it was copied from.
  std::set<uint32_t> ignored;
  std::vector<Home> best;
  while (true) {
    const Trail trail = walkBack(local, instruction, ignored);
    std::vector<Home> homes = homesOn(local, trail);
    if (isCertain(homes)) return homes;
    if (best.empty() || std::ranges::any_of(best, isLost)) best = homes;
    // Lost homes go first, as the others may be needed.
    const bool hasLost = std::ranges::any_of(homes, isLost);
    const size_t ignoredBefore = ignored.size();
    auto home = homes.begin();
    for (const uint32_t at : trail.moves) {
      const bool isSuspect = isLost(*home++) || !hasLost;
      if (isSuspect && at > 0 && copiesValueOf(local, at - 1)) ignored.insert(at);
    }
    if (ignored.size() == ignoredBefore) return best;
  }
}

}  // namespace warpstep::debug
