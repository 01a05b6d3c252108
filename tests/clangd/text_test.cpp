#include <gtest/gtest.h>

#include "base/file_uri.h"
#include "clangd/document.h"
#include "clangd/launch_syntax.h"
#include "clangd/session.h"
#include "support/sandbox.h"

namespace warpstep::clangd {
namespace {

TEST(Document, CountsUtf16AndClampsToTheLine) {
  const Document document("a\r\né😀x\r\n");
  EXPECT_EQ(document.offsetOf({{"line", 1}, {"character", 3}}), document.text().find('x'));
  EXPECT_EQ(document.positionOf(document.text().find('x'))["character"].integer(), 3);
  EXPECT_EQ(document.offsetOf({{"line", 0}, {"character", 99}}), 1);
  EXPECT_EQ(document.offsetOf({{"line", 99}, {"character", 0}}), document.text().size());
  EXPECT_EQ(document.changed({{"range", document.rangeOf({3, 9})}, {"text", "y"}}).text(),
            "a\r\nyx\r\n");
}

TEST(LaunchSyntax, JoinsTheChevronsOfLaunchesOnly) {
  EXPECT_EQ(joinChevrons("k<T> << <n >> 1, 2>> > (a);"), "k<T> <<< n >> 1, 2 >>> (a);");
  for (const char* text : {"operator<< <A<B<C>> > (x);", "// k << <1, 2>> > ()", "k << <1, 2;"}) {
    EXPECT_EQ(joinChevrons(text), text);
  }
}

TEST(LaunchSyntax, KnowsTheParameterBeingTyped) {
  const auto atEnd = [](std::string_view text) { return launchParameterAt(text, text.size()); };
  EXPECT_EQ(atEnd("k<<<"), 0);
  EXPECT_EQ(atEnd("k<<<dim3(1, 2), /* , */\n n >> 1, "), 2);
  EXPECT_EQ(atEnd("k<<<dim3(1, "), std::nullopt);
  EXPECT_EQ(atEnd("k<<<1, 2>>>"), std::nullopt);
  EXPECT_EQ(atEnd("k<<<1, 2>>>(a, "), std::nullopt);
}

TEST(Text, SurvivesDamage) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    const std::string text = test::damaged(
        "k << <dim3(1'0, ','), \"é\\\"\">> > (R\"x(a)x\"); /* %41 */ // 😀\r\nk<<<1, 2>>>();",
        random);
    EXPECT_EQ(codeOnly(text).size(), text.size());
    EXPECT_EQ(joinChevrons(text).size(), text.size());
    EXPECT_GE(launchParameterAt(text, random() % (text.size() + 1)).value_or(0), 0);
    EXPECT_EQ(fromFileUri(toFileUri("/a" + text)), fs::path("/a" + text));
    const Document document(text);
    EXPECT_LE(document.offsetOf(document.positionOf(random() % (text.size() + 1))), text.size());
  }
}

TEST(DeepJson, IsPrunedAtAnyDepth) {
  for (const int depth : {1, 123, 124, 125, 126, 1000}) {
    std::string text;
    for (int level = 0; level < depth; ++level) text += R"({"a":"]\"[\\","children":[)";
    for (int level = 0; level < depth; ++level) text += "]}";
    const std::string pruned = Json::parse(pruneDeepNodes(text)).dump();
    EXPECT_EQ(pruned == text, pruned.find(kPrunedNode) == std::string::npos);
    EXPECT_EQ(pruned == text, depth < 124);
  }
}

}  // namespace
}  // namespace warpstep::clangd
