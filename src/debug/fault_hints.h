#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debug/inspector.h"
#include "run/card/allocation_log.h"
#include "run/reports.h"

namespace warpstep::debug {

/// A pointer that a line of source indexes.
struct Subscript {
  std::string pointer;  ///< "matrix->elements"
  std::string index;    ///< Empty if evaluating it might change something.

  bool operator==(const Subscript&) const = default;
};

/// Inner ones come before those that they index. Reads any bytes, but only the first 1,000.
std::vector<Subscript> subscriptsIn(std::string_view line);

/// Names a null pointer on the faulting line, unless the explanation names a variable already.
Fault withNullPointerHint(Fault fault, KernelInspector& kernel);

/// A card only says that an address was illegal. This finds the pointer on the faulting line that
/// is null, freed, the host's or overrun in the focused thread, if there is one.
std::optional<Fault> findBadPointer(KernelInspector& kernel, const run::AllocationLog& allocations,
                                    const run::Reports& reports, pid_t process);

}  // namespace warpstep::debug
