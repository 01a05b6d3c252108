#pragma once

namespace warpstep::dap {

/// Speaks the Debug Adapter Protocol on standard input and output until the client disconnects or
/// goes, or a signal asks us to end.
void serveStandardStreams();

}  // namespace warpstep::dap
