#include "debug/expression/warp_evaluator.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "base/text.h"
#include "debug/expression/evaluator.h"
#include "toy_thread.h"

namespace warpstep::debug::expression {
namespace {

/// Threads whose `count`, `tid` and `ratio` differ.
class ToyWarp : public WarpMachine {
 public:
  Names& names() { return threads_[0]; }

  void scramble(std::mt19937& random) {
    const uint32_t edges[] = {0,          1,          2,          5,          31,        UINT32_MAX,
                              0x7fffffff, 0x80000000, 0x7f800000, 0x3f000000, 0xc0600000};
    for (ToyThread& thread : threads_) {
      for (const char* name : {"count", "tid", "ratio"}) {
        thread.assign(thread.findLocal(name)->handle,
                      random() % 4 == 0 ? random() : edges[random() % std::size(edges)]);
      }
    }
  }

  LaneWords words(size_t handle, uint64_t offset, size_t size) override {
    if (declines || offset != 0 || threads_[0].locate(handle).address) return {};
    auto& [low, high] = registers_[handle];
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const Storage storage = threads_[lane].locate(handle);
      std::memcpy(&low[lane], storage.bytes.data(), sizeof(uint32_t));
      std::memcpy(&high[lane], storage.bytes.data() + sizeof(uint32_t), sizeof(uint32_t));
    }
    return {low.data(), size > sizeof(uint32_t) ? high.data() : nullptr};
  }

  std::optional<uint64_t> commonBits(size_t handle, uint64_t offset, size_t size) override {
    const std::optional<uint64_t> address = threads_[0].locate(handle).address;
    return declines || !address ? std::nullopt : bitsAt(*address + offset, size);
  }

  uint64_t commonAddress(size_t handle) override {
    return declines ? 0 : threads_[0].locate(handle).address.value_or(0);
  }

  bool gatherWords(uint64_t base, const WordRow& offsets, uint32_t last, uint32_t* words) override {
    EXPECT_EQ(last, std::ranges::max(offsets));
    for (const uint32_t offset : offsets) {
      const std::optional<uint64_t> bits = bitsAt(base + offset, sizeof *words);
      if (!bits || declines) return false;
      *words++ = *bits;
    }
    return true;
  }

  bool gather(uint32_t lanes, size_t size, LaneScalars& addresses) override {
    for (; lanes != 0; lanes &= lanes - 1) {
      Scalar& address = addresses[std::countr_zero(lanes)];
      const std::optional<uint64_t> bits = bitsAt(address, size);
      if (!bits || declines) return false;
      address = *bits;
    }
    return true;
  }

  const Machine& lane(unsigned lane) override {
    ++lanesAsked;
    return threads_[lane];
  }

  bool declines = false;
  int lanesAsked = 0;

 private:
  std::optional<uint64_t> bitsAt(uint64_t address, size_t size) const {
    uint64_t bits = 0;
    const auto into = std::as_writable_bytes(std::span(&bits, 1)).first(size);
    return threads_[0].read(address, into) ? std::optional(bits) : std::nullopt;
  }

  std::array<ToyThread, kWarpSize> threads_;
  std::map<size_t, std::pair<WordRow, WordRow>> registers_;
};

std::string anyOf(std::string_view choices, std::mt19937& random) {
  const std::vector<std::string_view> all = split(choices, ' ');
  return std::string(all[random() % all.size()]);
}

std::string anyValue(std::mt19937& random, int depth) {
  if (depth == 0 || random() % 5 == 0) {
    return anyOf(
        "count tid ratio count tid ratio mode point.x point.y point.high at->y cells[tid%6] "
        "grid[tid&1][2] letters[tid%4] (long)&grid[1] 0 1 3 -7 32 7u 4000000000u 5000000000 0.5f "
        "0.1 cells[tid&3] cells[count] (&grid[0][0])[mode] at[tid&0].x 1.5",
        random);
  }
  const std::string first = anyValue(random, depth - 1);
  const std::string second = anyValue(random, depth - 1);
  switch (random() % 8) {
    case 0:
      return anyOf(
                 "- ! ~ (bool) (char) (uint16_t) (int) (unsigned) (long) (size_t) (float) "
                 "(double) (__half) abs fabsf isnan sqrt cells+",
                 random) +
             "(" + first + ")";
    case 1:
      return fmt::format("{}({}, {})", anyOf("min max", random), first, second);
    default:
      return fmt::format("({} {} {})", first,
                         anyOf("+ - * / % & | ^ << >> == != < <= > >= && ||", random), second);
  }
}

/// Nothing if it throws.
template <typename Compute>
std::optional<uint32_t> outcome(const Compute& compute) {
  try {
    return compute();
  } catch (const Error&) {
    return std::nullopt;
  }
}

TEST(WarpEvaluator, AgreesWithTheEvaluatorInEachLane) {
  std::mt19937 random(3);
  ToyWarp warp;
  int mixedResults = 0;
  for (int round = 0; round < 10'000; ++round) {
    const std::string left = anyValue(random, 3);
    const std::string text = left + anyOf("== != < >=", random) + anyValue(random, 1);
    std::optional<Condition> condition;
    if (!outcome([&] { return condition.emplace(text, warp.names()).variables().size(); }))
      continue;
    warp.scramble(random);
    warp.declines = round % 8 == 0;
    const uint32_t lanes = random() | 1;
    const auto expected = outcome([&] {
      uint32_t held = 0;
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        if ((lanes >> lane & 1) != 0 && condition->holds(warp.lane(lane))) held |= 1U << lane;
      }
      return held;
    });
    const WarpEvaluator evaluator(condition->root());
    ASSERT_EQ(outcome([&] { return evaluator.lanesWhere(warp, lanes); }), expected) << text;
    mixedResults += expected && expected != 0U && expected != lanes;
  }
  EXPECT_GT(mixedResults, 1000);
}

TEST(WordEvaluator, TakesConditionsOfWordsAndNoOthers) {
  ToyWarp warp;
  const auto quickly = [&](const char* text) {
    const Condition condition(text, warp.names());
    const std::optional<WordEvaluator> evaluator = WordEvaluator::of(condition.root());
    uint32_t lanes = 0xf0f;
    return evaluator && evaluator->keepWhere(warp, lanes) ? std::optional(lanes) : std::nullopt;
  };
  for (const char* text : {"count + tid == 10", "grid[1][tid - 1] == cells[5]", "!(at->y > 1000.5)",
                           "ratio * tid < 1e6 || count"}) {
    EXPECT_EQ(quickly(text), 0xf0fU) << text;
  }
  for (const char* text :
       {"count % tid == 1", "ratio > 0.1", "(long)count < 3", "(cells + 3)[count - 8] > 0"}) {
    EXPECT_EQ(quickly(text), std::nullopt) << text;
  }
}

TEST(WarpEvaluator, AsksNoSingleLaneAboutUsualConditions) {
  ToyWarp warp;
  for (const char* text : {"count + tid == 10", "tid % 32 == 3 && point.x > count",
                           "fabsf(at->y - ratio) > 1e-3", "grid[1][tid - 1] == cells[5]"}) {
    const Condition condition(text, warp.names());
    EXPECT_EQ(WarpEvaluator(condition.root()).lanesWhere(warp, 0xf0f), 0xf0fU) << text;
    EXPECT_EQ(warp.lanesAsked, 0) << text;
  }
}

}  // namespace
}  // namespace warpstep::debug::expression
