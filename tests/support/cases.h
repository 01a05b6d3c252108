#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/process.h"

namespace warpstep::test {

/// A path below `tests/`. Found from the test program's own place, so a copied tree works.
fs::path testFile(const fs::path& relative);

/// The `warpstep` of this build.
fs::path warpstepProgram();

/// Where tests keep results that are worth keeping between runs, outside the checkout.
fs::path testCacheFolder();

/// The number of the one line that holds the comment `// <marker>`.
int lineOf(const fs::path& file, std::string_view marker);

/// The device that end-to-end tests use: WARPSTEP_TEST_DEVICE, else "virtual".
std::string testDevice();

/// A copy of a file or folder below `tests/` whose place depends on its content alone, so that
/// warpstep's own cache spares later runs the build. The path has a space and an apostrophe.
/// Tests must not change the copy.
fs::path stagedCopy(const fs::path& relative, bool crlf = false);

/// A `warpstep` command that uses the tests' cache.
Command warpstepCommand(const std::vector<std::string>& arguments);

/// Runs `warpstepCommand(arguments)` to its end.
Captured runWarpstep(const std::vector<std::string>& arguments, const std::string& input = {});

/// What `nvcc flags… source -o result` makes, cached by the source's content and the flags.
/// Headers beside the source count as content.
fs::path compileWithNvcc(const fs::path& source, const std::vector<std::string>& flags);

}  // namespace warpstep::test
