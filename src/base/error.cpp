#include "base/error.h"

#include <cerrno>
#include <system_error>
#include <utility>

namespace warpstep {

Error::Error(const std::string& cause, std::string cure, ExitStatus status)
    : std::runtime_error(cause), cure_(std::move(cure)), status_(status) {}

Error usageError(const std::string& cause, std::string cure) {
  return Error(cause, std::move(cure), ExitStatus::Usage);
}

Error systemError(const std::string& action) {
  return Error(action + ": " + std::generic_category().message(errno));
}

Error interruptedError() {
  return Error("interrupted", {}, ExitStatus::Interrupted);
}

std::string describe(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  if (ours == nullptr || ours->cure().empty()) return error.what();
  return std::string(error.what()) + "\n" + ours->cure();
}

}  // namespace warpstep
