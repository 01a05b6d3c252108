#include "debug/code/stop_sites.h"

#include <algorithm>
#include <map>

namespace warpstep::debug {
namespace {

using Kind = StopSite::Kind;

class SiteFinder {
 public:
  SiteFinder(const ptx::Body& body, const ControlFlow& flow, const LineTable& lines)
      : code_(body.instructions), flow_(flow), lines_(lines) {}

  std::vector<StopSite> find() {
    for (uint32_t at = 0; at < code_.size(); ++at) {
      for (const SpotId spot : lines_.pathOf(lines_.spotAt(at))) {
        if (isStatement(spot)) examine(at, spot);
      }
    }
    std::vector<StopSite> sites;
    sites.reserve(sites_.size());
    for (const auto& [key, site] : sites_) sites.push_back(site);
    return sites;
  }

 private:
  /// Code on a signature's line, other than the first, is the compiler's.
  bool isStatement(SpotId id) const {
    const Spot& spot = lines_.spot(id);
    const Routine& routine = lines_.routineOf(id);
    if (spot.file == nullptr || spot.isPrologue) return false;
    const bool isSignature = spot.file == routine.file && spot.line == routine.signatureLine;
    return !isSignature || routine.firstStatement == id;
  }

  bool isIn(uint32_t at, SpotId spot) const { return lines_.isWithin(lines_.spotAt(at), spot); }

  void examine(uint32_t at, SpotId spot) {
    bool isEntered = at == 0;
    bool loopsFromOutside = false;
    bool loopsFromInside = false;
    for (const uint32_t from : flow_.predecessors(at)) {
      if (flow_.isBackEdge(from, at)) {
        (isIn(from, spot) ? loopsFromInside : loopsFromOutside) = true;
      } else if (!isIn(from, spot)) {
        isEntered = true;
      }
    }
    if (isEntered) examineEntry(at, spot);
    if (loopsFromOutside && !loopsFromInside && takeOverArrival(at, spot, true)) return;
    if ((loopsFromOutside || loopsFromInside) && spot == lines_.spotAt(at)) {
      add(at, spot, Kind::LoopHead);
    }
  }

  void examineEntry(uint32_t at, SpotId spot) {
    const uint32_t first = lines_.spot(spot).firstInstruction;
    if (at == first) return add(at, spot, Kind::Arrival);
    if (isIn(at - 1, spot) && code_[at - 1].location == code_[at].location) {
      // Where branches join, code without a `.loc` inherits the line of the last branch in the
      // text. Threads from the other branches never were on that line.
      if (isOpcode(code_[at], "ret")) takeOverArrival(at, spot, false);
      return;
    }
    // Optimised code has copies of its lines, each of which is an arrival.
    if (lines_.routineOf(spot).scope == nullptr || !flow_.dominates(first, at)) {
      return add(at, spot, Kind::Arrival);
    }
    // Otherwise a statement goes on after a part of it that is on another line.
    if (!leadsToLoopHead(at, spot)) return;
    const bool isOwnPart = code_[at].location.column != code_[first].location.column;
    add(at, spot, isOwnPart ? Kind::Increment : Kind::Arrival);
  }

  /// If the line's code before the join at `at` does nothing, as before a `while` loop's test or a
  /// function's `ret`, the arrival moves to the join, which all ways to the line pass.
  bool takeOverArrival(uint32_t at, SpotId spot, bool mayCopy) {
    uint32_t start = at;
    for (; start > 0 && isIn(start - 1, spot); --start) {
      const ptx::Instruction& before = code_[start - 1];
      const bool isCopy = isOpcode(before, "mov") && before.operands.size() == 2 &&
                          before.operands[1].kind == ptx::Operand::Kind::Register;
      const bool isJump = isOpcode(before, "bra") && !before.guard;
      if (!isJump && !(mayCopy && isCopy)) return false;
    }
    sites_.erase(keyOf(start, spot));
    add(at, spot, Kind::Arrival);
    return true;
  }

  bool leadsToLoopHead(uint32_t at, SpotId spot) const {
    for (; at < code_.size() && isIn(at, spot); ++at) {
      for (const uint32_t next : flow_.successors(at)) {
        if (flow_.isBackEdge(at, next) && isIn(next, spot)) return true;
      }
    }
    return false;
  }

  /// A caller's routine has a lower number than what is inlined into it.
  std::pair<uint32_t, RoutineId> keyOf(uint32_t at, SpotId spot) const {
    return {at, lines_.spot(spot).routine};
  }

  void add(uint32_t at, SpotId spot, Kind kind) {
    sites_.try_emplace(keyOf(at, spot), StopSite{at, spot, kind});
  }

  const std::vector<ptx::Instruction>& code_;
  const ControlFlow& flow_;
  const LineTable& lines_;
  std::map<std::pair<uint32_t, RoutineId>, StopSite> sites_;
};

}  // namespace

std::vector<StopSite> findStopSites(const ptx::Body& body, const ControlFlow& flow,
                                    const LineTable& lines) {
  return SiteFinder(body, flow, lines).find();
}

}  // namespace warpstep::debug
