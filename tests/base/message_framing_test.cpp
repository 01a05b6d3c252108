#include "base/message_framing.h"

#include <gmock/gmock.h>

#include <random>

#include "base/error.h"

namespace warpstep {
namespace {

using testing::ElementsAre;

std::vector<std::string> splitInPieces(std::string_view stream, std::mt19937& random) {
  MessageSplitter splitter;
  std::vector<std::string> messages;
  while (!stream.empty()) {
    const std::string_view piece = stream.substr(0, 1 + random() % 40);
    stream.remove_prefix(piece.size());
    splitter.append(piece);
    while (std::optional<std::string> message = splitter.next()) messages.push_back(*message);
  }
  return messages;
}

TEST(MessageFraming, AnyContentComesBackHoweverTheStreamIsCut) {
  std::mt19937 random(1);
  std::vector<std::string> messages = {"", "\r\n\r\n", frameMessage("inner")};
  while (messages.size() < 300) {
    std::string& message = messages.emplace_back(random() % 100, '\0');
    for (char& c : message) c = static_cast<char>(random());
  }
  std::string stream;
  for (const std::string& message : messages) stream += frameMessage(message);
  EXPECT_EQ(splitInPieces(stream, random), messages);
}

TEST(MessageFraming, AcceptsOtherFieldsAnyCaseAndBareNewlines) {
  std::mt19937 random(2);
  EXPECT_THAT(
      splitInPieces("Content-Type: x\r\ncontent-length:2\r\n\r\n{}\r\nContent-Length: 1\n\n7",
                    random),
      ElementsAre("{}", "7"));
}

TEST(MessageFraming, RefusesWrongHeadersAndThosePastALimit) {
  std::mt19937 random(3);
  for (const std::string& stream : std::vector<std::string>{
           "Content-Type: x\r\n\r\n", "Content-Length: -1\r\n", "Content-Length: two\r\n",
           "Content-Length: 99999999999999999999999\r\n", "Content-Length: 67108865\r\n",
           std::string(MessageSplitter::kMaxHeaderBytes, 'x')}) {
    EXPECT_THROW(splitInPieces(stream, random), Error) << stream;
  }
}

TEST(MessageFraming, DamageNeverYieldsBytesThatWereNotSent) {
  std::mt19937 random(4);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string stream = frameMessage("first message") + frameMessage("second");
    stream[random() % stream.size()] = "0189\r\n: x"[random() % 9];
    try {
      for (const std::string& message : splitInPieces(stream, random)) {
        EXPECT_THAT(stream, testing::HasSubstr(message));
      }
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace warpstep
