#pragma once

#include "shim/preload/connection.h"
#include "shim/protocol.h"

namespace warpstep::shim {

/// Sends a request, carries out warpstep's orders, and gives the value to return.
uint64_t converse(Connection& connection, const Request& request);

}  // namespace warpstep::shim
