// Toolkits that are not laid out as NVIDIA's: pip's has no lib64, and versions on its libraries;
// conda's has its headers in targets/.

#include "base/process.h"
#include "base/text.h"
#include "building.h"
#include "toolchain/host_compiler.h"
#include "toolchain/probing.h"

namespace warpstep::project {
namespace {

/// The installed nvcc, which says that it lives in `root`, beside a cuFFT of one function.
void layOutLikePip(const fs::path& root) {
  const toolchain::Toolchain real = toolchain::findToolchain();
  writeFile(root / "bin/nvcc", "#!/bin/sh\n[ $1 = --dryrun ] && exit\nexec " +
                                   shellQuote(real.toolkit.nvcc.native()) + " \"$@\"\n");
  fs::permissions(root / "bin/nvcc", fs::perms::owner_all);
  writeFile(root / "include/cuda_runtime.h", "");
  writeFile(root / "lib/libcudart_static.a", "!<arch>\n");
  const Captured compiled =
      capture({.arguments = {real.hostCompiler, "-shared", "-fPIC", "-x", "c++", "-",
                             "-Wl,-soname,libcufft.so.12", "-o", root / "lib/libcufft.so.12"}},
              {.input = "int transform() { return 42; }"});
  ASSERT_EQ(compiled.errors, "");
}

TEST(ToolkitLayout, PipsServesALoneFileAndAMakefileThatExpectsNvidias) {
  const TemporaryFolder toolkit;
  layOutLikePip(toolkit.path());
  const std::string program = printing(
      "transform()", "#if __has_include(<cufft.h>)\n#include <cufft.h>\n#endif\nint transform();");
  const Sandbox box({{"warpstep.toml", "toolkit = '" + toolkit.path().string() + "'"},
                     {"alone/a.cpp", program},
                     {"made/a.cpp", program},
                     {"made/Makefile",
                      "CUDA := $(shell dirname $(shell dirname $(shell which nvcc)))\n"
                      "a: a.cpp\n\t$(CUDA)/bin/nvcc -c a.cpp\n\tg++ a.o -o a -lcufft\n"}});
  EXPECT_EQ(built(box / "alone/a.cpp").output(), "42");
  EXPECT_EQ(built(box / "made").output(), "42");
}

TEST(ToolkitLayout, CondasServesEachWayToLookForCuda) {
  const fs::path toolkit = toolchain::toolsFolder() / "tests/nvcc-12.1";
  const std::string program = printing("CUDART_VERSION", "#include <cuda_runtime.h>");
  const std::string head = "cmake_minimum_required(VERSION 3.18)\nproject(a CXX)\n";
  const Sandbox box(
      {{"warpstep.toml", "toolkit = '" + toolkit.string() + "'"},
       {"old/a.cu", program},
       {"old/CMakeLists.txt", head + "find_package(CUDA REQUIRED)\ncuda_add_executable(a a.cu)\n"},
       {"new/a.cpp", program},
       {"new/CMakeLists.txt", head + "find_package(CUDAToolkit REQUIRED)\nadd_executable(a a.cpp)\n"
                                     "target_link_libraries(a CUDA::cudart)\n"},
       {"language/a.cu", program},
       {"language/CMakeLists.txt", head + "enable_language(CUDA)\nadd_executable(a a.cu)\n"},
       {"made/a.cpp", program},
       {"made/Makefile",
        "a: a.cpp\n\tg++ -I$(CUDA_HOME)/include a.cpp -o a -L$(CUDA_HOME)/lib64 -lcudart\n"}});
  for (const char* project : {"old", "new", "language", "made"}) {
    EXPECT_EQ(built(box / project).output(), "12010") << project;
  }
}

}  // namespace
}  // namespace warpstep::project
