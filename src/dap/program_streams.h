#pragma once

#include <array>
#include <memory>

#include "dap/client.h"

namespace warpstep::dap {

/// Where the program's standard input, output and error lead.
class ProgramStreams {
 public:
  virtual ~ProgramStreams() = default;

  virtual std::array<int, 3> descriptors() const = 0;
  /// Passes on all that the program has written, so that it comes before the next event.
  virtual void flush() {}
};

/// Sends the program's output as `output` events. Its input is empty.
std::unique_ptr<ProgramStreams> streamsToDebugConsole(Client& client);

/// How many bytes at the end of `text` begin a UTF-8 character without completing it.
size_t incompleteCharacterBytes(std::string_view text);

}  // namespace warpstep::dap
