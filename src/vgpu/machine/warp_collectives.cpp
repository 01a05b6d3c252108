// Shuffles, votes and their kin among lanes that came by different paths.

#include <algorithm>

#include "vgpu/machine/warp.h"

namespace warpstep::vgpu {

const Op* Warp::awaitMembers(const Op* op, const Row& memberMasks) {
  for (const unsigned lane : EachLane{active}) memberMasks_[lane] = memberMasks[lane];
  park(op, Wait::Collective);
  completeCollectives();
  return stopped();
}

void Warp::completeCollectives() {
  LaneMask waiting = 0;
  for (const Path& path : parked_) {
    if (path.wait == Wait::Collective) waiting |= path.lanes;
  }
  LaneMask complete = 0;
  for (const unsigned lane : EachLane{waiting}) {
    const LaneMask members = memberMasks_[lane] & alive_;
    LaneMask agreeing = 0;
    for (const unsigned member : EachLane{members & waiting}) {
      if ((memberMasks_[member] & alive_) == members) agreeing |= laneBit(member);
    }
    if (agreeing == members) complete |= laneBit(lane);
  }
  if (complete == 0) return;
  exchangeAmong(complete);

  std::vector<Path> paths;
  for (Path path : parked_) {
    if (const LaneMask released = path.lanes & complete; released != 0) {
      paths.push_back({.lanes = released, .op = path.op + 1, .frame = path.frame});
    }
    path.lanes &= ~complete;
    if (path.lanes != 0) paths.push_back(path);
  }
  parked_ = std::move(paths);
}

/// Gathers each lane's operands from its own op and frame, then gives each its results.
void Warp::exchangeAmong(LaneMask lanes) {
  std::vector<Row> gathered;
  for (const Path& path : parked_) {
    if ((path.lanes & lanes) == 0) continue;
    enter(path.frame);
    const std::vector<Slot>& reads = path.op->step->reads;
    gathered.resize(std::max(gathered.size(), reads.size()));
    for (size_t read = 0; read < reads.size(); ++read) {
      for (const unsigned lane : EachLane{path.lanes})
        gathered[read][lane] = row(reads[read])[lane];
    }
  }
  std::vector<const Row*> reads;
  reads.reserve(gathered.size());
  for (const Row& each : gathered) reads.push_back(&each);

  for (const Path& path : parked_) {
    if ((path.lanes & lanes) == 0) continue;
    enter(path.frame);
    const Step& step = *path.op->step;
    step.collective({reads, scratch, lanes, step.detail});
    for (size_t result = 0; result < step.writes.size(); ++result) {
      Row& target = frameRow(step.writes[result]);
      for (const unsigned lane : EachLane{path.lanes & lanes}) target[lane] = scratch[result][lane];
    }
  }
}

}  // namespace warpstep::vgpu
