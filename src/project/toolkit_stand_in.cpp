#include "project/toolkit_stand_in.h"

#include <fmt/core.h>

#include "base/preload.h"
#include "base/text.h"
#include "toolchain/architectures.h"

namespace warpstep::project {
namespace {

void link(const fs::path& target, const fs::path& name) {
  std::error_code isThereAlready;
  fs::create_symlink(target, name, isThereAlready);
}

/// Returns whether a linker needs these links, which have the names that `-l` looks for.
bool linkLibraries(const fs::path& libraries, const fs::path& folder) {
  fs::create_directories(folder);
  for (const fs::path& file : listFolder(libraries)) {
    const std::string name = file.filename();
    if (name.ends_with(".a")) link(file, folder / name);
    const std::string_view stem = textBetween(name, "lib", ".so");
    if (!name.starts_with("lib") || stem.empty()) continue;
    const fs::path shared = sharedLibraryIn(libraries, stem);
    if (!shared.empty()) link(shared, folder / ("lib" + std::string(stem) + ".so"));
  }
  return !isFile(libraries / "libcudart.so");
}

void writeScript(const fs::path& file, const std::string& body) {
  writeFile(file, "#!/bin/sh\n" + body);
  fs::permissions(file, fs::perms::owner_all);
}

/// Answers the one question that build files ask in order to choose an architecture.
std::string cardQueryScript() {
  return fmt::format(R"(case " $* " in
  *"=compute_cap "*noheader*) echo {0}.{1} ;;
  *"=compute_cap "*) echo compute_cap; echo {0}.{1} ;;
  *) echo 'nvidia-smi: there is no GPU' >&2; exit 1 ;;
esac
)",
                     toolchain::kVirtualArchitecture / 10, toolchain::kVirtualArchitecture % 10);
}

}  // namespace

Environment standInFor(const toolchain::FlagPolicy& policy, const fs::path& folder) {
  const toolchain::Toolkit& toolkit = policy.toolkit;
  Environment environment;
  if (policy.cards.empty()) writeScript(folder / "bin/nvidia-smi", cardQueryScript());
  // Only nvcc: its own folder may hold another Python or compiler than the user's.
  if (resolvePath(findProgram("nvcc").value_or("")) != toolkit.nvcc) {
    writeScript(folder / "bin/nvcc", "exec " + shellQuote(toolkit.nvcc.native()) + " \"$@\"\n");
    // For a Makefile that finds the toolkit from `which nvcc`.
    if (!toolkit.includeFolders.empty()) link(toolkit.includeFolders.front(), folder / "include");
  }
  if (isFolder(folder / "bin")) prependTo(environment, "PATH", folder / "bin");
  // conda keeps the headers apart, in targets/.
  if (!toolkit.includeFolders.empty() && !isFile(toolkit.root / "include/cuda_runtime.h")) {
    prependTo(environment, "CMAKE_INCLUDE_PATH", toolkit.includeFolders.front());
  }
  const fs::path libraries = toolkit.libraryFolder();
  if (!libraries.empty() && linkLibraries(libraries, folder / "lib64")) {
    prependTo(environment, "LIBRARY_PATH", folder / "lib64");
    prependTo(environment, "CMAKE_LIBRARY_PATH", folder / "lib64");
  }
  return environment;
}

fs::path sharedLibraryIn(const fs::path& folder, std::string_view name) {
  const std::string plain = "lib" + std::string(name) + ".so";
  if (isFile(folder / plain)) return folder / plain;
  for (const fs::path& file : listFolder(folder)) {
    if (file.filename().native().starts_with(plain + ".")) return file;
  }
  return {};
}

}  // namespace warpstep::project
