#pragma once

#include <string_view>

#include "vgpu/code/graph.h"

namespace warpstep::vgpu {

/// Turns a call's step into what a GPU's driver provides under that name: printf, assert, malloc
/// and free. False if there is no such function with these arguments and results.
bool makeSystemCall(std::string_view name, Step& call);

}  // namespace warpstep::vgpu
