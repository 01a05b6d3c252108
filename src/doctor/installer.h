#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "doctor/checkup.h"

namespace warpstep::doctor {

/// conda-forge packages that go into one environment in warpstep's own folder.
struct Installation {
  std::string environment;
  std::vector<std::string> packages;
};

/// What would mend the failed checks.
std::vector<Installation> planInstallations(const std::vector<Check>& checks);

/// micromamba, mamba, conda or pixi. Throws Error that names the one step to take.
fs::path findPackageManager();

/// An environment is used only once it is complete, and one that fails is removed.
/// `onOutput` gets the package manager's words as they come.
void install(const Installation& installation, const fs::path& packageManager,
             const std::function<void(std::string_view)>& onOutput);

}  // namespace warpstep::doctor
