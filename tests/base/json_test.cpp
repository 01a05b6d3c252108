#include "base/json.h"

#include <gmock/gmock.h>

#include "base/error.h"

namespace warpstep {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Json, WritesObjectsWithoutAbsentMembersAndMendsBytes) {
  const Json value{{"list", Json::arrayOf(std::vector{1, 2})},
                   {"absent", std::optional<int>()},
                   {"inner", Json{{"text", "caf\xe9!"}}}};
  EXPECT_EQ(value.with({{"more", true}}).dump(),
            "{\"inner\":{\"text\":\"caf\uFFFD!\"},\"list\":[1,2],\"more\":true}");
}

TEST(Json, NamesTheMemberThatIsWrong) {
  const Json value = Json::parse(R"({"args": ["a", 2], "line": 1e30, "whole": 3.0})");
  EXPECT_EQ(value["whole"].integer(), 3);
  EXPECT_EQ(value["none"]["deeper"].textOr("default"), "default");
  EXPECT_THAT([&] { value["args"].items()[1].text(); },
              ThrowsMessage<Error>(HasSubstr("`args[1]` must be a string")));
  EXPECT_THAT([&] { value["line"].integer(1, 9); },
              ThrowsMessage<Error>(HasSubstr("`line` must be from 1 to 9")));
  EXPECT_THAT([&] { value["name"].text(); }, ThrowsMessage<Error>(HasSubstr("`name` is missing")));
}

TEST(Json, RefusesBrokenAndDeepText) {
  EXPECT_THROW(Json::parse("{"), Error);
  EXPECT_THROW(Json::parse(std::string(100000, '[') + std::string(100000, ']')), Error);
  EXPECT_EQ(Json::parse("\"\\\"" + std::string(1000, '[') + "\"").text().size(), 1001);
}

}  // namespace
}  // namespace warpstep
