// Files as editors on other systems save them, and as they are pasted.

#include "base/encoding.h"
#include "base/text.h"
#include "building.h"
#include "project/compilation_database.h"
#include "project/garbled_paths.h"
#include "project/settings.h"

namespace warpstep::project {
namespace {

std::string asUtf16(std::string_view ascii) {
  std::string text = "\xff\xfe";
  for (const char c : ascii) text += {c, '\0'};
  return text;
}

TEST(SavedFiles, Latin1AndAByteOrderMarkReadLikeUtf8) {
  EXPECT_EQ(asUtf8("\xef\xbb\xbfZoë 不"), "Zoë 不");
  EXPECT_EQ(asUtf8("Ma\xdf \xe9"), "Maß é");
  EXPECT_THAT(parseSettings("# f\xfcr\r\nargs = ['Zo\xeb']", "/w/warpstep.toml").args,
              ElementsAre("Zoë"));
  const Sandbox box(
      {{"bom.json", "\xef\xbb\xbf[{\"file\": \"a.cu\",\r\n\"command\": \"nvcc -DA=é\"}]"},
       {"latin.json", "[{\"file\": \"a.cu\", \"command\": \"nvcc -DA=\xe9\"}]"}});
  for (const char* name : {"bom.json", "latin.json"}) {
    EXPECT_THAT(readCompilationDatabase(box / name).at(0).arguments, ElementsAre("nvcc", "-DA=é"));
  }
}

TEST(SavedFiles, ACommandsGarbledFolderLeadsBack) {
  const Sandbox box(Files{{"größe/train.py", ""}});
  const SourceMap map = mappingsOfGarbledPathsOf({{"python3", "größe/train.py"}, box.root()});
  EXPECT_EQ(mapped(map, box.root().parent_path() / "Zo303253's $work, 2/gr303266303237e/add.cu"),
            box.root() / "größe/add.cu");
}

TEST(SavedFiles, PathsThatNvccGarblesLeadBack) {
  const Sandbox box(Files{{"größe.cpp", printing("1")}});
  const std::vector<PathMapping> mappings = built(box / "größe.cpp").sourceMap;
  const fs::path garbled = box.root().parent_path() / "Zo303253's $work, 2/gr303266303237e.cpp";
  const auto first = std::ranges::find_if(
      mappings, [&](const PathMapping& mapping) { return isInside(garbled, mapping.from); });
  ASSERT_NE(first, mappings.end());
  EXPECT_EQ(first->from, garbled);
  EXPECT_EQ(first->to, box / "größe.cpp");
}

TEST(SavedFiles, Utf16IsRefusedByName) {
  const Sandbox box({{"a.cpp", asUtf16("int main() {}")}, {"commands.json", asUtf16("[]")}});
  EXPECT_THAT(buildErrorOf(box / "a.cpp"), HasSubstr("a.cpp is saved as UTF-16"));
  EXPECT_THAT(buildErrorOf(box.root()), HasSubstr("a.cpp is saved as UTF-16"));
  EXPECT_THAT(errorOf([&] { readCompilationDatabase(box / "commands.json"); }),
              HasSubstr("commands.json is saved as UTF-16"));
}

TEST(SavedFiles, AFailedBuildNamesWhatCameFromAWebPageOrFromWindows) {
  const Sandbox box({{"pasted/a.cpp", "int main() {\n  return\u00a01;\n}"},
                     {"app/a.cpp", "#include \"..\\Inc\\Six.h\"\nint main() {}"},
                     {"inc/six.h", ""}});
  EXPECT_THAT(buildErrorOf(box / "pasted/a.cpp"), HasSubstr("has a no-break space"));
  EXPECT_THAT(buildErrorOf(box / "app/a.cpp"), HasSubstr("write \"../inc/six.h\""));
}

TEST(SavedFiles, TheAdviceToUseABuildScriptWorks) {
  const Sandbox box(
      {{"a.cpp", printing("SIZE")}, {"build.sh", "g++ -DSIZE=7 a.cpp \\\r\n -o a\r\n"}});
  box.write({{"warpstep.toml",
              std::string(textBetween(buildErrorOf(box / "a.cpp"), "beside it: ", "\n"))}});
  EXPECT_EQ(built(box / "a.cpp").output(), "7");
}

}  // namespace
}  // namespace warpstep::project
