#include "ptx/executable.h"

#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "support/cases.h"

namespace warpstep::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

fs::path built(const std::vector<std::string>& flags) {
  return test::compileWithNvcc(test::testFile("cases/five-elements/add.cu"), flags);
}

TEST(Executable, DebugBuildWithTheStaticRuntime) {
  const fs::path file = built({"-g", "-G", "-arch=sm_80"});
  const ExecutableInfo info = inspectExecutable(file);
  EXPECT_EQ(info.units.size(), 1);
  EXPECT_THAT(info.ptxArchitectures, ElementsAre(80));
  EXPECT_THAT(info.machineArchitectures, ElementsAre(80));
  EXPECT_TRUE(info.hostDebugInfo && info.deviceDebugInfo && info.dynamic);
  EXPECT_FALSE(info.stripped);
  EXPECT_EQ(info.runtime, RuntimeLinkage::Static);
  EXPECT_GE(info.cudaVersion, 12000);
  EXPECT_THAT(readPtx(file), ElementsAre(HasSubstr(".target sm_80, debug")));
}

TEST(Executable, RelocatableCodeWithTheSharedRuntime) {
  const fs::path file =
      built({"-rdc=true", "-cudart=shared", "-arch=sm_80", "-compress-mode=speed"});
  const ExecutableInfo info = inspectExecutable(file);
  EXPECT_EQ(info.units.size(), 1);
  EXPECT_FALSE(info.hostDebugInfo || info.deviceDebugInfo);
  EXPECT_EQ(info.runtime, RuntimeLinkage::Shared);
  EXPECT_THAT(readPtx(file), ElementsAre(HasSubstr(".entry")));
}

TEST(Executable, StrippedWithMachineCodeOnly) {
  const fs::path file = built({"-gencode=arch=compute_80,code=sm_80", "-Xlinker=-s"});
  const ExecutableInfo info = inspectExecutable(file);
  EXPECT_EQ(info.units.size(), 1);
  EXPECT_THAT(info.ptxArchitectures, IsEmpty());
  EXPECT_TRUE(info.stripped);
  EXPECT_EQ(info.runtime, RuntimeLinkage::Static);
  EXPECT_THAT(readPtx(file), IsEmpty());
}

TEST(Executable, OtherFiles) {
  EXPECT_EQ(inspectExecutable("/bin/sh").runtime, RuntimeLinkage::None);
  EXPECT_THROW(inspectExecutable(test::testFile("CMakeLists.txt")), Error);
  EXPECT_THROW(inspectExecutable("/no/such/file"), Error);
}

TEST(Executable, DamageIsAnErrorOrHarmless) {
  const std::string whole = readFile(built({"-g", "-G", "-arch=sm_80"}));
  const TemporaryFolder folder;
  std::mt19937 random(3);
  for (int round = 0; round < 60; ++round) {
    std::string bytes = whole;
    // The section headers lie at the end.
    for (int hit = 0; hit < 40; ++hit) bytes[bytes.size() - 1 - random() % 2800] ^= random();
    if (round % 10 == 0) bytes.resize(random() % bytes.size());
    writeFile(folder.path() / "damaged", bytes);
    try {
      EXPECT_LE(inspectExecutable(folder.path() / "damaged").units.size(), 1);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("damaged"));
    }
  }
}

}  // namespace
}  // namespace warpstep::ptx
