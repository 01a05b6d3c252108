#pragma once

#include <cstdint>
#include <vector>

namespace warpstep::debug {

class FunctionMap;
struct Local;

/// Even with -G, nvcc drops an assignment whose value is never used, and goes on describing the
/// old value. Gives the instructions that follow such statements, as the source's text shows them.
std::vector<uint32_t> findDroppedAssignments(const Local& local, const FunctionMap& function);

}  // namespace warpstep::debug
