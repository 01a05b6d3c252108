#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "project/build.h"
#include "support/sandbox.h"

namespace warpstep::project {

using test::errorOf;
using test::Files;
using test::Sandbox;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

struct Built : BuildResult {
  std::vector<std::string> steps;  ///< The lines of progress, with the paths cut to names.

  /// What the program prints. It must need no GPU.
  std::string output() const;
};

Built built(const fs::path& target, bool release = false);

std::string buildErrorOf(const fs::path& target);

/// That every unit has debug PTX, and that debug information names `source` by the user's path.
void expectDebuggable(const fs::path& executable, const fs::path& source);

/// A C++ program that prints an integer. It compiles in a tenth of the time of a .cu file.
std::string printing(const std::string& expression, const std::string& before = {});

}  // namespace warpstep::project
