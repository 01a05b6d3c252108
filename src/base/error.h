#pragma once

#include <stdexcept>
#include <string>

namespace warpstep {

/// warpstep's own exit statuses. Scripts rely on the numbers.
enum class ExitStatus { Success = 0, Finding = 1, Usage = 2, Failure = 125, Interrupted = 130 };

/// A failure to show to the user: `what()` names the cause, `cure()` says what to do about it.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause, std::string cure = {},
                 ExitStatus status = ExitStatus::Failure);

  const std::string& cure() const { return cure_; }
  ExitStatus status() const { return status_; }

 private:
  std::string cure_;
  ExitStatus status_;
};

/// The user's command or input is wrong, rather than the job impossible.
Error usageError(const std::string& cause, std::string cure = {});

/// "`action`: the text of errno".
Error systemError(const std::string& action);

/// The user cancelled the work.
Error interruptedError();

/// The cause and, on a line of its own, any cure.
std::string describe(const std::exception& error);

}  // namespace warpstep
