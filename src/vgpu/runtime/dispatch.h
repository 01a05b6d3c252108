#pragma once

#include "vgpu/runtime/session.h"

namespace warpstep::vgpu::runtime {

/// Carries out one request and posts the order that ends it. Throws ProcessGone only.
void dispatch(Session& session, Channel& channel, const shim::Request& request);

/// For a session whose process has gone: tells the user what the program never noticed.
void reportLeftovers(Session& session);

}  // namespace warpstep::vgpu::runtime
