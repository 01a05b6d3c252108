// Compares the texture and surface instructions with what an H100 gave. They need objects from the
// runtime, so they have a program of their own.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "support/cases.h"

namespace warpstep::oracle {
namespace {

/// programs/textures.cu describes a row.
bool agrees(std::string_view row, std::string_view recorded) {
  const size_t bound = recorded.find("\t~ ");
  if (bound == std::string_view::npos || !row.starts_with(recorded.substr(0, bound + 3))) {
    return row == recorded;
  }
  const std::vector<std::string_view> got = split(row.substr(bound + 3), ' ');
  const std::vector<std::string_view> wanted = split(recorded.substr(bound + 3), ' ');
  const int tolerance = parseInteger<int>(wanted.front()).value();
  return std::ranges::equal(got, wanted, [&](std::string_view one, std::string_view other) {
    return std::abs(parseInteger<int>(one).value() - parseInteger<int>(other).value()) <= tolerance;
  });
}

TEST(Oracle, TexturesAndSurfacesGiveWhatTheGpuGave) {
  const fs::path program =
      test::compileWithNvcc(test::testFile("oracle/programs/textures.cu"),
                            {"-std=c++17", "--extended-lambda", "-arch=sm_90"});
  const Captured run = test::runWarpstep({"run", "--device", test::testDevice(), program});
  const std::string recording = readFile(test::testFile("oracle/h100-textures.tsv"));
  const std::vector<std::string_view> rows = splitLines(run.output);
  const std::vector<std::string_view> recorded = splitLines(recording);
  ASSERT_GT(recorded.size(), 800);
  ASSERT_EQ(rows.size(), recorded.size()) << run.errors;
  for (size_t index = 0; index < rows.size(); ++index) {
    EXPECT_PRED2(agrees, rows[index], recorded[index]);
  }
}

}  // namespace
}  // namespace warpstep::oracle
