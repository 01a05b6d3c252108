#pragma once

// The fast path's optimiser. Half of what -G emits only moves values and jumps to the next line,
// and much of the rest is the same in every round of a loop. Memory accesses are all kept, in
// order, so faults are those of the code as written.

#include "vgpu/code/code.h"

namespace warpstep::vgpu {

/// Runs the passes below. The blocks must be in order, and are again afterwards.
void optimise(Graph& graph, VectorUnit vectors);

/// Forwards copies, folds constants, shares equal computations and lifts them out of loops.
void simplifyValues(Graph& graph, VectorUnit vectors);
/// Skips blocks that only jump. Leaves the blocks out of order.
void simplifyJumps(Graph& graph);
void removeDeadSteps(Graph& graph);
/// Gives both sides of a copy one row where their lives do not overlap.
void coalesceCopies(Graph& graph);
/// Lets values share rows, so that a warp's registers stay in the nearest cache.
void packRows(Graph& graph);

}  // namespace warpstep::vgpu
