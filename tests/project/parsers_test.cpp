#include "base/text.h"
#include "building.h"
#include "project/cmake/cmake_cache.h"
#include "project/cures.h"
#include "project/diagnostics.h"
#include "project/loose/dependency_file.h"
#include "project/settings.h"
#include "project/source_outline.h"

namespace warpstep::project {
namespace {

constexpr const char* kSource = R"text(#include "a b.h" // #include "no.h"
#  include <sys/x.h>
#if 0
#include "never.h"
int main() { it's off }
#endif
/* int main() {} */
const char* text = R"x(int main() { )" )x";
int big = 1'000, table[2] = {1, 2};
extern int elsewhere;
static int hidden() { return 0; }
int declared(int);
namespace n { extern "C" { __global__ void __launch_bounds__(32) kernel(int a = 1) { if (a) { call(); } } } }
Shape::Shape(int s) : side(s) {}
#ifdef SELF_TEST
int main(int, char**) {}
#endif
)text";

constexpr const char* kOutput =
    R"(/w/a (1).cu(3): error: no instance of overloaded function "f" matches
            argument types are: (int)
    f(1);
    ^

a.cu(9): warning #177-D: variable "x" was declared but never referenced
In file included from a.cu:1:
inc/b.h:2:10: fatal error: c.h: No such file or directory
ptxas /tmp/x.ptx, line 30; error   : Feature 'redux' requires .target sm_80 or higher
ptxas fatal   : Ptx assembly aborted due to errors
nvlink error   : Undefined reference to '_Z5scalei' in 'a.o'
/usr/bin/ld: a.o: in function `main':
/w/a.cu:7: undefined reference to `g()'
/usr/bin/ld: /w/a.cu:7: undefined reference to `g()'
/usr/bin/ld: cannot find -lfoo: No such file or directory
collect2: error: ld returned 1 exit status
make: *** [Makefile:3: app] Error 1
make: *** No rule to make target 'z.cu', needed by 'app'.  Stop.
CMake Error at sub/CMakeLists.txt:4 (add_executable):
  Cannot find source
  file:

    z.cu
)";

constexpr const char* kSettings = R"(target = "app"
args = "one 'two three'"
make.args = ["A=1"]
[cmake]
preset = "dev"
args = ["-DX=1"]
)";

TEST(SourceOutline, SeesThroughCommentsStringsAndDisabledCode) {
  const SourceOutline outline = outlineSource(kSource);
  EXPECT_THAT(outline.includes, ElementsAre(Include{"a b.h", true}, Include{"sys/x.h", false}));
  EXPECT_THAT(outline.defined, ElementsAre("Shape", "big", "kernel", "main", "table", "text"));
  EXPECT_TRUE(outline.hasMain);
  EXPECT_FALSE(outline.standsAlone());
  EXPECT_TRUE(outlineSource("int\r\nmain(void)\r\n{}").standsAlone());
  EXPECT_FALSE(outlineSource("int main();\nvoid f() { return main(); }").hasMain);
}

TEST(Diagnostics, AreReadFromEveryTool) {
  std::vector<std::string> lines;
  for (const Diagnostic& each : parseDiagnostics(kOutput, "/w"))
    lines.push_back(formatDiagnostic(each, true));
  EXPECT_THAT(lines,
              ElementsAre("/w/a (1).cu:3:1: error: no instance of overloaded function \"f\" "
                          "matches\n    argument types are: (int)",
                          "/w/a.cu:9:1: warning: variable \"x\" was declared but never referenced",
                          "/w/inc/b.h:2:10: error: c.h: No such file or directory",
                          "error: Feature 'redux' requires .target sm_80 or higher",
                          "error: Undefined reference to 'scale(int)' in 'a.o'",
                          "/w/a.cu:7:1: error: undefined reference to `g()'",
                          "error: the linker cannot find -lfoo: No such file or directory",
                          "error: No rule to make target 'z.cu', needed by 'app'.",
                          "/w/sub/CMakeLists.txt:4:1: error: Cannot find source file: z.cu"));
}

TEST(Diagnostics, AnErrorInCmakesOwnModuleLeadsToTheUsersLine) {
  const std::vector<Diagnostic> found = parseDiagnostics(
      "CMake Error at /usr/share/cmake/Modules/Handle.cmake:230 (message):\n"
      "  The compiler:\n\n    /opt/cc\n\n  is missing.\n\n  More advice.\n"
      "Call Stack (most recent call first):\n"
      "  /usr/share/cmake/Modules/FindGLUT.cmake:9 (handle)\n"
      "  sub/CMakeLists.txt:4 (find_package)\n",
      "/w");
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(formatDiagnostic(found[0], false),
            "/w/sub/CMakeLists.txt:4:1: error: The compiler: /opt/cc is missing.");
}

TEST(Diagnostics, CodeFromOlderBooksGetsItsCure) {
  EXPECT_THAT(cureFor("a.cu(7): error: identifier \"cudaThreadSynchronize\" is undefined"),
              HasSubstr("Write cudaDeviceSynchronize"));
  EXPECT_THAT(cureFor("a.cu(7): error: class \"cudaDeviceProp\" has no member \"clockRate\""),
              HasSubstr("cudaDeviceGetAttribute"));
  EXPECT_THAT(cureFor("a.cu(1): error: texture is not a template"), HasSubstr("TextureObject"));
  EXPECT_THAT(cureFor("a.cu:1:10: fatal error: helper_cuda.h: No such file or directory"),
              HasSubstr("cuda-samples"));
  EXPECT_THAT(cureFor("a.cu:1:10: fatal error: mpi.h: No such file or directory"),
              HasSubstr("-ccbin=mpicxx"));
}

TEST(Diagnostics, AnErrorInALibrarysTemplateLeadsToTheUsersLine) {
  const std::vector<Diagnostic> found = parseDiagnostics(
      "/cuda/include/array(175): error: bad type\n  using p = T*;\n            ^\n  detected "
      "during:\n"
      "    instantiation of \"A<T>\" at line 20 of /cuda/include/vector\n"
      "    instantiation of \"B<T>\" at line 3 of /w/a.cu\n"
      "make[1]: warning: jobserver unavailable\n",
      "/w");
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(formatDiagnostic(found[0], false),
            "/w/a.cu:3:1: error: bad type\n    in /cuda/include/array:175");
}

TEST(Settings, ReadTheSameWithAByteOrderMarkAndCrlf) {
  const Settings settings =
      parseSettings("\xef\xbb\xbf" + replaceAll(kSettings, "\n", "\r\n"), "/w/warpstep.toml");
  EXPECT_EQ(settings.target, "app");
  EXPECT_THAT(settings.args, ElementsAre("one", "two three"));
  EXPECT_THAT(settings.makeArgs, ElementsAre("A=1"));
  EXPECT_EQ(settings.cmakePreset, "dev");
  EXPECT_THAT(settings.cmakeArgs, ElementsAre("-DX=1"));
}

TEST(Settings, AMistakeIsNamedWithItsLineAndCure) {
  const auto errorIn = [](const std::string& text) {
    return errorOf([&] { parseSettings(text, "/w/warpstep.toml"); });
  };
  EXPECT_EQ(errorIn("\nnvcc-flags = []"),
            "/w/warpstep.toml:2: unknown key `nvcc-flags`\nDid you mean `nvcc_flags`?");
  EXPECT_THAT(errorIn("[cmake]\ndefines = []"),
              HasSubstr("Move `defines` above the first [section]"));
  EXPECT_THAT(errorIn("target = 3"), HasSubstr(":1: `target` must be a string"));
  EXPECT_THAT(errorIn("include = [\"C:\\Users\"]"), StartsWith("/w/warpstep.toml:1:"));
  EXPECT_THAT(errorIn("\xff\xfet"), HasSubstr("UTF-16"));
  EXPECT_THAT(errorIn(replaceAll(std::string(50000, 'a'), "a", "a.") + "a = 1"),
              HasSubstr("nested more than 32"));
  EXPECT_THAT(errorIn("args = " + std::string(50000, '[')), HasSubstr("depth"));
}

TEST(DependencyFile, UndoesMakesEscapes) {
  EXPECT_THAT(parseDependencies("a.o : a\\ b.cu \\\n    $$x.h \\#.h\n\nother.h:\n"),
              ElementsAre("a b.cu", "$x.h", "#.h"));
}

TEST(Parsers, DamagedInputGivesAResultOrAnError) {
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 1000; ++round) {
    const std::string source = test::damaged(kSource, random);
    for (const std::string& name : outlineSource(source).defined)
      ASSERT_TRUE(contains(source, name));
    for (const Diagnostic& each : parseDiagnostics(test::damaged(kOutput, random), "/w")) {
      ASSERT_TRUE(each.file.empty() || (each.line >= 0 && each.column > 0));
    }
    for (const CacheEntry& entry :
         parseCmakeCache(test::damaged("// c\nA:BOOL=ON\n\"B:C\":STRING='x '\n", random))) {
      ASSERT_FALSE(contains(entry.type, "="));
    }
    ASSERT_THAT(parseDependencies(test::damaged("a.o: a\\ b.cu \\\n c.h", random)),
                Not(testing::Contains("")));
    const std::string settings = test::damaged(kSettings, random);
    if (errorOf([&] { parseSettings(settings, "/w/warpstep.toml"); }) != "no error") ++refused;
  }
  EXPECT_GT(refused, 300);
}

}  // namespace
}  // namespace warpstep::project
