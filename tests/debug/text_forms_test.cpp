// What users type for a focus, and what gdb prints for a value.

#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "debug/console/console.h"
#include "debug/focus_syntax.h"
#include "debug/host/gdb_text.h"

namespace warpstep::debug {
namespace {

const LaunchInfo kLaunch{.kernel = "sum", .grid = {64, 64, 1}, .block = {16, 16, 1}};

std::string focusFrom(std::string_view text) {
  return toString(parseFocus(text, {{1, 1, 0}, {2, 2, 0}}, kLaunch));
}

TEST(FocusSyntax, TakesEachForm) {
  EXPECT_EQ(focusFrom("block (3, 2, 0) thread(5,7)"), "block (3,2,0) thread (5,7,0)");
  EXPECT_EQ(focusFrom("3,2 5,7"), "block (3,2,0) thread (5,7,0)");
  EXPECT_EQ(focusFrom("cuda thread 4"), "block (1,1,0) thread (4,0,0)");
  EXPECT_EQ(focusFrom("block 4"), "block (4,0,0) thread (2,2,0)");
  EXPECT_EQ(focusFrom("33653"), "block (3,2,0) thread (5,7,0)");
  for (const char* wrong : {"", "block", "sm 3", "1,2,3,4 0", "block -1", "1048576", "1,,2 3"}) {
    EXPECT_THROW(focusFrom(wrong), Error) << wrong;
  }
}

TEST(FocusSyntax, ReadsWhatItPrintsAndSurvivesAnyText) {
  std::mt19937 random(1);
  const auto number = [&] { return static_cast<uint32_t>(random() >> (random() % 32)); };
  const std::array<const char*, 9> pieces{"block", "thread", " ", ",", "(", ")", "7", "-", "99999"};
  for (int round = 0; round < 2000; ++round) {
    const GpuThread thread{{number(), number(), number()}, {number(), number(), number()}};
    EXPECT_EQ(focusFrom(toString(thread)), toString(thread));
    std::string text;
    for (size_t count = random() % 10; count > 0; --count) text += pieces[random() % pieces.size()];
    try {
      const std::string understood = focusFrom(text);
      EXPECT_EQ(focusFrom(understood), understood) << text;
    } catch (const Error& error) {
      EXPECT_EQ(error.status(), ExitStatus::Usage) << text;
    }
  }
}

TEST(GdbText, DropsMemorySpacesFromTypes) {
  EXPECT_EQ(plainType("const @generic int * @parameter"), "const int *");
  EXPECT_EQ(plainType("@shared float [16][16]"), "float [16][16]");
  EXPECT_EQ(plainType("const @generic Matrix<float> * const @register"),
            "const Matrix<float> * const");
}

TEST(GdbText, ShowsValuesAsTheVirtualGpuDoes) {
  EXPECT_EQ(plainValue("0.100000001", "float"), "0.1");
  EXPECT_EQ(plainValue("0.10000000000000001", "double"), "0.1");
  EXPECT_EQ(plainValue("{x = -0.300000012, s = \"a 0.100000001\"}", "S"),
            "{x = -0.3, s = \"a 0.100000001\"}");
  EXPECT_EQ(
      plainValue("{a = 0x0 <f<int>(int, int)>, b = 0x10 <g()+16>, c = 0x404040 <table>}", "S"),
      "{a = 0x0, b = 0x10, c = 0x404040 <table>}");
  EXPECT_EQ(plainValue("0x404040 \"0x0 <b>\"", "char *"), "0x404040 \"0x0 <b>\"");
  EXPECT_EQ(plainValue("-1 '\\377'", "char"), "-1");
  EXPECT_EQ(plainValue("(float & @generic) @0x7ffdd3e00000: 2.5", "float &"), "2.5");
  EXPECT_EQ(plainValue("@0x7ffdd3e00000: 2", "int &"), "2");
}

TEST(GdbText, LeavesStringsAloneAndSurvivesAnyText) {
  std::mt19937 random(1);
  const std::array<const char*, 10> pieces{"0x0", " <",   ">",    "0.100000001", " ",
                                           "{",   "\\\"", "\\\\", "\"",          "\\"};
  const auto textOf = [&](size_t kinds) {
    std::string text;
    for (size_t count = random() % 9; count > 0; --count) text += pieces[random() % kinds];
    return text;
  };
  for (int round = 0; round < 2000; ++round) {
    const std::string start = "{s = \"" + textOf(pieces.size() - 2) + "\", p = 0x0";
    EXPECT_EQ(plainValue(start + " <f()>, x = 0.100000001}", "S"), start + ", x = 0.1}");
    const std::string any = textOf(pieces.size());
    EXPECT_LE(plainValue(any, "S").size(), any.size()) << any;
  }
}

TEST(Console, TellsCommandsFromExpressionsWithTheSameFirstWord) {
  for (const char* command : {"next", "p *a@4", "p/x i", "b add.cu:6", "info locals", "p -x"}) {
    EXPECT_TRUE(Console::isCommand(command)) << command;
  }
  for (const char* expression : {"b[i]", "n + 1", "p->x", "sum", "i", "c == 3", "row"}) {
    EXPECT_FALSE(Console::isCommand(expression)) << expression;
  }
}

}  // namespace
}  // namespace warpstep::debug
