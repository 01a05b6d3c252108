#pragma once

// A client can only be asked to run a command in its terminal, but the program must be the
// debugger's child. So the command is a small part of warpstep that lends the terminal's
// descriptors to the adapter over a socket, and stays until the adapter hangs up.

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "base/files.h"
#include "dap/program_streams.h"

namespace warpstep::dap {

struct TerminalRequest {
  bool external = false;
  std::string title;
  fs::path folder;
  std::stop_token cancel;
  std::function<void()> onCtrlC;   ///< Called on a thread of its own.
  std::function<void()> onClosed;  ///< Likewise.
};

/// The adapter's side. Throws Error if the client refuses, or nothing comes from the terminal.
std::unique_ptr<ProgramStreams> streamsToTerminal(Client& client, const TerminalRequest& request);

/// The side that runs in the terminal.
void lendTerminal(const std::string& socketName);

}  // namespace warpstep::dap
