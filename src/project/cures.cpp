#include "project/cures.h"

#include "base/text.h"
#include "toolchain/diagnoses.h"

namespace warpstep::project {
namespace {

struct KnownFailure {
  std::string_view sign;
  std::string_view secondSign;
  std::string_view cure;
};

// The first that matches is taken.
constexpr KnownFailure kKnownFailures[] = {
    {"No space left on device", "",
     "The disk is full. Free some space, or set WARPSTEP_CACHE_DIR to a folder on another disk."},
    {"undefined reference to `main'", "",
     "Name the file that has `main`, or list the program's files under `sources` in "
     "warpstep.toml."},
    {"windows.h: No such file", "",
     "This header exists only on Windows; warpstep builds for Linux."},
    {"fatal error: ", ": No such file or directory",
     "If the header is installed somewhere, add its folder to `include` in warpstep.toml."},
    {"cannot find -l", "",
     "Install the library, or give its file's path under `libraries` in warpstep.toml."},
    {"ndefined reference to", "",
     "If a file elsewhere defines it, list the program's files under `sources` in warpstep.toml; "
     "if a library does, name that under `libraries`."},
    {"Permission denied", "",
     "warpstep builds in a copy of the project, and lets no step write to the original or beside "
     "it. "
     "Make the path that was refused relative to the project."},
    {"missing separator", "", "A Makefile's commands must start with a tab, not with spaces."},
    {"requires .target sm_", "",
     "The code needs a newer architecture. Name one in the project, or in warpstep.toml: "
     "nvcc_flags = [\"-arch=sm_90\"]."},
};

}  // namespace

std::string cureFor(std::string_view output) {
  if (const auto known = toolchain::diagnose(output)) return known->cause + ". " + known->cure;
  for (const KnownFailure& failure : kKnownFailures) {
    if (contains(output, failure.sign) && contains(output, failure.secondSign)) {
      return std::string(failure.cure);
    }
  }
  return {};
}

}  // namespace warpstep::project
