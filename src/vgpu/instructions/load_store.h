#pragma once

// The handlers of loads and stores. A load writes its words and reads an address; a store reads an
// address and its words. Less than a word is loaded with zeros above it.

#include "vgpu/code/code.h"

namespace warpstep::vgpu {

/// `size` is a power of two up to 32. A strong access may synchronise with other threads: it is
/// never torn, and a load may be part of a spin.
Handler loadHandler(unsigned size, bool isStrong, VectorUnit vectors);
Handler storeHandler(unsigned size, bool isStrong, VectorUnit vectors);

/// For a load or store whose address is constant: if that is whole words of the kernel's local
/// memory, gives the step a handler that checks nothing.
void useFixedLocalRows(const Graph& graph, Step& access, VectorUnit vectors);

}  // namespace warpstep::vgpu
