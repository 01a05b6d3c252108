#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "support/sandbox.h"
#include "toolchain/architectures.h"
#include "toolchain/flag_rewriting.h"

namespace warpstep::toolchain {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

CommandLine parsed(std::string_view text, Dialect dialect = Dialect::Nvcc,
                   const fs::path& folder = {}) {
  return CommandLine::parse(dialect, splitShellWords(text), folder);
}

FlagPolicy policy(bool release = false) {
  return {.release = release,
          .toolkit = {.architectures = {75, 80, 86, 90, 100}},
          .hostCompiler = "cxx"};
}

/// The rewritten command, without the ending that all of nvcc's share.
std::string rewritten(std::string_view text, const FlagPolicy& policy,
                      Dialect dialect = Dialect::Nvcc) {
  CommandLine line = parsed(text, dialect);
  applyPolicy(line, FlagPolicy::fromRecords(policy.toRecords()));
  const std::string all = join(line.toArguments(), " ");
  return all.substr(0, all.find(" -gencode"));
}

TEST(CommandLine, ReadsEverySpellingOfAnOption) {
  const CommandLine line =
      parsed("-Ia -I b -I=c --include-path d --include-path=e -lineinfo -lm x.cu -o out -odd");
  EXPECT_THAT(line.valuesOf("-I"), ElementsAre("a", "b", "c", "d", "e"));
  EXPECT_THAT(line.valuesOf("-l"), ElementsAre("m"));
  EXPECT_THAT(line.inputs(), ElementsAre("x.cu"));
  EXPECT_EQ(line.valueOf("-o"), "out");
  EXPECT_TRUE(line.links());
  EXPECT_FALSE(parsed("--device-c x.cu").links());
  EXPECT_THAT(parsed("-isystem inc -MT x.o -MFx.d -c x.c", Dialect::Host).inputs(),
              ElementsAre("x.c"));
}

TEST(CommandLine, ExpandsResponseFilesWithinLimits) {
  const test::Sandbox box(
      {{"a.rsp", "-I\"with space\" -optf b.rsp"}, {"b.rsp", "-O3"}, {"loop", "@loop @loop x"}});
  EXPECT_THAT(parsed("--options-file a.rsp", Dialect::Nvcc, box.root()).toArguments(),
              ElementsAre("-I", "with space", "-O", "3"));
  EXPECT_LT(parsed("@loop", Dialect::Host, box.root()).options.size(), 1000);
  EXPECT_THAT(parsed("-optf absent", Dialect::Nvcc, box.root()).toArguments(),
              ElementsAre("-optf", "absent"));
}

TEST(CommandLine, WritingAndReadingAgainChangesNothing) {
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    const std::string text = test::damaged(
        "-O3 -Xcompiler ,\"-g\",-O2 --generate-code=arch=compute_86,code=[sm_86] -Ia -lm -o x a.cu "
        "-Wl,-s",
        random);
    const std::vector<std::string_view> words = split(text, ' ');
    const Dialect dialect = round % 2 == 0 ? Dialect::Nvcc : Dialect::Host;
    CommandLine line = CommandLine::parse(
        dialect, std::vector<std::string>(words.begin(), words.end()), "/absent");
    ASSERT_EQ(CommandLine::parse(dialect, line.toArguments(), "/absent").options, line.options)
        << text;
    applyPolicy(line, policy());
    ASSERT_TRUE(line.has({"-g"})) << text;
  }
}

TEST(FlagRewriting, DropsWhateverFightsDebugging) {
  EXPECT_EQ(
      rewritten(
          "-O3 -lineinfo -dopt on -dlto -Xptxas -O3,-v --ptxas-options=--opt-level,2 -run a.cu",
          policy()),
      "-Xptxas -v a.cu -O 0 -g -G");
  EXPECT_EQ(
      rewritten(R"(-Xcompiler ',"-O2","-Wall"' -Xcompiler '-s -fPIC' -Xlinker -s,-z,now a.cu)",
                policy()),
      R"(-Xcompiler "-Wall" -Xcompiler -fPIC -Xlinker -z,now a.cu -O 0 -g -G)");
  EXPECT_EQ(rewritten("-O2 -flto=auto -s -Wl,-s,-z,now -Wl,--strip-all -g0 -DNDEBUG a.cpp",
                      policy(), Dialect::Host),
            "-Wl,-z,now -D NDEBUG a.cpp -O0 -g");
}

TEST(FlagRewriting, AReleaseIsOptimisedWithLines) {
  EXPECT_EQ(rewritten("-g -G -O0 a.cu", policy(true)), "a.cu -O 3 -g -lineinfo");
  EXPECT_EQ(rewritten("-O2 a.cu", policy(true)), "-O 2 a.cu -g -lineinfo");
  EXPECT_EQ(rewritten("-s a.c", policy(true), Dialect::Host), "a.c -O3 -g");
}

TEST(FlagRewriting, ReplacesAHostCompilerThatIsNotThere) {
  CommandLine line = parsed("-ccbin g++-4.8-absent a.cu");
  EXPECT_THAT(applyPolicy(line, policy()),
              ElementsAre(HasSubstr("g++-4.8-absent is not installed")));
  EXPECT_THAT(line.valuesOf("-ccbin"), ElementsAre("cxx"));
}

TEST(Architectures, OnePtxAndMachineCodeForEachCard) {
  const struct {
    const char* flags;
    std::vector<int> cards;
    const char* codes;
    const char* note;
  } cases[] = {
      {"", {}, "sm_80 compute_80", ""},
      {"-arch=native", {90}, "sm_90 compute_90", ""},
      {"-gencode arch=compute_75,code=sm_75", {90, 86}, "sm_90 sm_86 compute_75", ""},
      {"-gencode arch=compute_75,code=sm_75 -gencode=arch=compute_86,code=lto_86 -arch sm_100",
       {90},
       "sm_90 compute_86",
       ""},
      {"-arch sm_90a", {90}, "sm_90a compute_90a", ""},
      {"-arch sm_90", {}, "sm_90 compute_90", ""},
      {"", {120}, "sm_100 compute_100", ""},
      {"-arch sm_50",
       {},
       "sm_80 compute_80",
       "this nvcc cannot compile for sm_50, so warpstep builds for sm_80"},
      {"-arch sm_90",
       {86},
       "sm_90 compute_90",
       "the program cannot run on this machine's sm_86 GPU: the project asks for sm_90"},
      {"-ptx", {86}, "compute_86", ""},
  };
  for (const auto& each : cases) {
    FlagPolicy withCards = policy();
    withCards.cards = each.cards;
    CommandLine line = parsed(each.flags);
    EXPECT_EQ(join(applyPolicy(line, withCards), ""), each.note);
    std::vector<std::string> codes = line.valuesOf("-gencode");
    for (std::string& code : codes) code.erase(0, code.find("code=") + 5);
    EXPECT_EQ(join(codes, " "), each.codes) << each.flags;
  }
}

}  // namespace
}  // namespace warpstep::toolchain
