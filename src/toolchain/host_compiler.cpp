#include "toolchain/host_compiler.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/file_stamps.h"
#include "base/lists.h"
#include "base/text.h"
#include "toolchain/probing.h"

namespace warpstep::toolchain {
namespace {

constexpr int kOldestUsable = 7;
constexpr int kNewestImaginable = 30;
constexpr const char* kCondaCompiler = "x86_64-conda-linux-gnu-g++";

struct Identity {
  bool isClang = false;
  int major = 0;  ///< 0 if the compiler does not run.
};

/// From its macros, since a name or banner may be anything. gcc without g++ fails here too.
Identity identify(const fs::path& compiler) {
  const Record answer = remember("compiler", {compiler, stampOf(compiler)}, [&]() -> Record {
    const Captured macros = ask({compiler, "-x", "c++", "-dM", "-E", "/dev/null"});
    if (!macros.termination.succeeded()) return {};
    return {std::string(textBetween(macros.output, "#define __clang_major__ ", "\n")),
            std::string(textBetween(macros.output, "#define __GNUC__ ", "\n"))};
  });
  if (answer.size() != 2) return {};
  const bool isClang = !answer[0].empty();
  return {isClang, parseInteger<int>(answer[isClang ? 0 : 1]).value_or(0)};
}

std::vector<std::string> candidateNames(const Toolkit& toolkit) {
  std::vector<std::string> names = {environmentValue("NVCC_CCBIN"), environmentValue("CUDAHOSTCXX"),
                                    "g++", toolkit.root / "bin" / kCondaCompiler};
  const auto addVersions = [&](const char* family, int newest) {
    for (int major = newest > 0 ? newest : kNewestImaginable; major >= kOldestUsable; --major) {
      names.push_back(fmt::format("{}-{}", family, major));
    }
  };
  addVersions("g++", toolkit.newestGcc);
  append(names, {std::string(kCondaCompiler), std::string("clang++")});
  addVersions("clang++", toolkit.newestClang);
  std::erase(names, "");
  return names;
}

}  // namespace

bool accepts(const Toolkit& toolkit, const fs::path& compiler) {
  const Identity identity = identify(compiler);
  const int newest = identity.isClang ? toolkit.newestClang : toolkit.newestGcc;
  return identity.major > 0 && (newest == 0 || identity.major <= newest);
}

fs::path findHostCompiler(const Toolkit& toolkit) {
  std::vector<std::string> refused;
  for (const std::string& name : candidateNames(toolkit)) {
    const std::optional<fs::path> onPath = findProgram(name);
    if (onPath && accepts(toolkit, *onPath)) return *onPath;
    if (contains(name, "/")) continue;
    for (const fs::path& compiler : findInstalled(name)) {
      if (accepts(toolkit, compiler)) return compiler;
      refused.push_back(
          fmt::format("{} (version {})", compiler.string(), identify(compiler).major));
    }
  }
  const int wanted = toolkit.newestGcc;
  if (refused.empty() || wanted == 0) {
    throw Error("nvcc needs a C++ compiler, and none is installed",
                "Install one with `sudo apt install g++` or `conda install -c conda-forge gxx`.");
  }
  throw Error(
      fmt::format("nvcc {} accepts gcc up to version {}, and this machine has only {}",
                  versionText(toolkit.version), wanted, join(refused, ", ")),
      fmt::format("Install one that it accepts, with `sudo apt install g++-{0}` or `conda install "
                  "-c conda-forge gxx_linux-64={0}`, or a newer CUDA toolkit.",
                  wanted));
}

}  // namespace warpstep::toolchain
