#include "base/text.h"
#include "building.h"
#include "project/compile_commands.h"
#include "support/cases.h"

namespace warpstep::project {
namespace {

Files caseFiles(const std::string& name, std::initializer_list<const char*> files) {
  Files result;
  for (const char* file : files) result[file] = readFile(test::testFile("cases/" + name) / file);
  return result;
}

TEST(CmakeBuild, FindCudaGetsTheDebugFlagsThatItOnlySeemsToHave) {
  const Sandbox box(caseFiles("legacy-cmake", {"CMakeLists.txt", "grid_sum.cu"}));
  const Files before = box.snapshot();
  const Built result = built(box / "grid_sum.cu");
  expectDebuggable(result.executable, box / "grid_sum.cu");
  EXPECT_EQ(lastBuiltExecutable(box / "grid_sum.cu"), result.executable);
  EXPECT_THAT(built(box / "grid_sum.cu").steps, IsEmpty());
  EXPECT_EQ(findCompileCommands(box / "grid_sum.cu").commands.at(0).file, box / "grid_sum.cu");
  EXPECT_EQ(box.snapshot(), before);
}

TEST(CmakeBuild, BuildsOnlyTheTargetOfTheNamedFileWithTheUsersOptions) {
  const Sandbox box({
      {"app/CMakeLists.txt", R"(
        cmake_minimum_required(VERSION 3.18)
        set(CMAKE_CUDA_ARCHITECTURES native)
        project(app CXX CUDA)
        set(CMAKE_BUILD_TYPE Release)
        set(SIZE 1 CACHE STRING "")
        set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/../bin)
        configure_file(config.h.in ${CMAKE_SOURCE_DIR}/config.h)
        add_library(kernels ../Common/kernel.cu)
        file(GLOB sources src/*.cpp)
        add_executable(good ${sources})
        target_include_directories(good PRIVATE .)
        target_link_libraries(good kernels)
        add_executable(bad bad.cu))"},
      {"app/config.h.in", "#define SIZE @SIZE@"},
      {"app/src/main.cpp",
       printing("SIZE + step() + extra", "#include \"config.h\"\nint step();\nint extra;")},
      {"app/bad.cu", "int main() { return absent; }"},
      {"Common/kernel.cu",
       "#include \"step.cuh\"\n__global__ void k(int* p) { *p = 1; }\nint step() { return STEP; }"},
      {"Common/step.cuh", "#define STEP 1"},
  });
  box.write({{"app/build/CMakeCache.txt",
              "SIZE:STRING=50\nCMAKE_HOME_DIRECTORY:INTERNAL=" + (box / "app").string()}});
  const Files before = box.snapshot();
  const Built good = built(box / "app/src/main.cpp");
  EXPECT_EQ(good.output(), "51");
  expectDebuggable(good.executable, box / "Common/kernel.cu");
  EXPECT_EQ(box.snapshot(), before);
  EXPECT_THAT(buildErrorOf(box / "app/build"),
              AllOf(HasSubstr("holds 2 programs"), HasSubstr("  good (")));
  EXPECT_THAT(buildErrorOf(box / "app/bad.cu"),
              StartsWith((box / "app/bad.cu").string() + ":1:21: error:"));

  box.write({{"Common/step.cuh", "#define STEP 22"},
             {"app/src/more.cpp", "extern int extra;\nint once = extra = 100;"}});
  EXPECT_EQ(built(box / "Common/step.cuh").output(), "172");
}

TEST(CmakeBuild, APresetGivesItsVariablesButNotItsFolder) {
  const Sandbox box(
      {{"CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(app CXX)\n"
        "add_executable(app a.cpp)\ntarget_compile_definitions(app PRIVATE A=${A} B=$ENV{B})"},
       {"CMakePresets.json",
        R"({"version": 3, "configurePresets": [{"name": "fast", "generator": "Ninja",
                        "binaryDir": "${sourceDir}/out", "environment": {"B": "2"},
                        "cacheVariables": {"A": "21", "CMAKE_BUILD_TYPE": "Release"}}]})"},
       {"warpstep.toml", "cmake.preset = 'fast'"},
       {"a.cpp", printing("A * B")}});
  const Files before = box.snapshot();
  EXPECT_EQ(built(box.root()).output(), "42");
  EXPECT_EQ(box.snapshot(), before);
  box.write({{"warpstep.toml", "cmake.preset = 'fats'"}});
  EXPECT_THAT(buildErrorOf(box.root()), AllOf(HasSubstr("No such preset"), HasSubstr("fats")));
}

TEST(CmakeBuild, TakesAPresetWhereItFailsWithoutOne) {
  const Sandbox box({{"CMakeLists.txt", R"(
        cmake_minimum_required(VERSION 3.21)
        if(NOT A)
          message(FATAL_ERROR "use a preset")
        endif()
        project(app CXX)
        add_executable(app a.cpp)
        target_compile_definitions(app PRIVATE A=${A}))"},
                     {"CMakePresets.json", R"({"version": 3, "configurePresets": [
        {"name": "debug-base", "hidden": true, "generator": "Ninja"},
        {"name": "release", "inherits": "debug-base", "cacheVariables": {"A": "1"}},
        {"name": "x64-debug", "inherits": "debug-base", "cacheVariables": {"A": "2"}}]})"},
                     {"a.cpp", printing("A")}});
  EXPECT_EQ(built(box.root()).output(), "2");
}

TEST(CmakeBuild, FindsTargetsInIncludedFilesAndKeepsTheUsersCompiler) {
  const Sandbox box(
      {{"CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.18)\nproject(app CXX)\n"
        "include(${CMAKE_SOURCE_DIR}/cmake/targets.cmake)"},
       {"cmake/targets.cmake", R"(
                        file(GLOB kernels *.cu)
                        add_executable(app src/main.cpp)
                        include(GoogleTest)
                        gtest_discover_tests(app))"},
       {"src/main.cpp", printing("A + B",
                                 "struct Exit { ~Exit(); } last;\n"
                                 "extern \"C\" { int fflush(void*); void _exit(int); }\n"
                                 "Exit::~Exit() { fflush(0); _exit(1); }")}});
  const TemporaryFolder outside;
  const fs::path compiler = outside.path() / "mpicxx";
  writeFile(compiler, "#!/bin/sh\nexec g++ -DA=1 \"$@\"\n");
  fs::permissions(compiler, fs::perms::owner_all);
  box.write({{"build/CMakeCache.txt",
              "CMAKE_CXX_COMPILER:FILEPATH=" + compiler.string() +
                  "\nCMAKE_CXX_FLAGS_DEBUG:STRING=-DB=10\nCMAKE_HOME_DIRECTORY:INTERNAL=" +
                  box.root().string()}});
  EXPECT_EQ(built(box / "src/main.cpp").output(), "11");
}

TEST(CmakeBuild, AMistakeInTheProjectIsReportedAtItsLine) {
  const Sandbox box(
      Files{{"CMakeLists.txt",
             "cmake_minimum_required(VERSION 3.18)\nproject(app NONE)\nadd_exectuable(a a.cu)\n"}});
  EXPECT_THAT(buildErrorOf(box.root()),
              StartsWith((box / "CMakeLists.txt").string() +
                         ":3:1: error: Unknown CMake command \"add_exectuable\""));
}

TEST(CmakeBuild, AnEnclosingProjectStandsInOnlyForItsOwnParts) {
  const Sandbox box(Files{
      {"CMakeLists.txt",
       "cmake_minimum_required(VERSION 3.18)\nproject(outer CXX)\nadd_executable(a a.cpp)\n"
       "macro(add_tool name)\nadd_executable(${name} ../${name}.cpp)\nendmacro()\n"
       "add_subdirectory(part)\noption(WITH_CUDA_STRANGER \"Never used\")\n"},
      {"a.cpp", printing("1")},
      {"b.cpp", printing("2")},
      {"part/CMakeLists.txt", "add_tool(b)\n"},
      {"stranger/c.cpp", printing("3")},
      {"stranger/CMakeLists.txt",
       "cmake_minimum_required(VERSION 3.18)\nproject(inner NONE)\nadd_exectuable(c c.cpp)\n"}});
  EXPECT_EQ(built(box / "part").output(), "2");
  EXPECT_THAT(buildErrorOf(box / "stranger"), HasSubstr("Unknown CMake command"));
}

TEST(CompileCommands, ComeFromCmakeWithTheUsersPaths) {
  const Sandbox box(
      caseFiles("tiled-matmul", {"CMakeLists.txt", "matmul.cu", "include/matrix.cuh"}));
  const SourceCommands found = findCompileCommands(box / "include/matrix.cuh");
  ASSERT_EQ(found.commands.size(), 1) << found.problem;
  EXPECT_EQ(found.commands[0].file, box / "matmul.cu");
  EXPECT_THAT(join(found.commands[0].arguments, " "),
              AllOf(HasSubstr("-I " + (box / "include").string()), HasSubstr("-D TILE=16")));
}

}  // namespace
}  // namespace warpstep::project
