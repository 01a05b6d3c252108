#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "base/text.h"
#include "debug/expression/scalar.h"
#include "toy_thread.h"

namespace warpstep::debug::expression {
namespace {

using Table = std::initializer_list<std::pair<const char*, const char*>>;

class ExpressionTest : public testing::Test {
 protected:
  Variable get(const std::string& text) { return evaluate(text, *thread, thread); }

  void expectValues(Table table) {
    for (const auto& [text, value] : table) EXPECT_EQ(outcomeOf(text), value) << text;
  }

  std::string outcomeOf(const std::string& text) {
    try {
      return get(text).value;
    } catch (const Error& error) {
      return describe(error);
    }
  }

  std::shared_ptr<ToyThread> thread = std::make_shared<ToyThread>();
};

TEST_F(ExpressionTest, FollowsCsPrecedenceAndConversions) {
  expectValues({{"1 + 2 * 3 - 8 / 4 % 3", "5"},
                {"1 << 2 + 1 | 1 ^ 3 & 2", "11"},
                {"-7 / 2", "-3"},
                {"-7 % 2", "-1"},
                {"tid - 4", "4294967295"},
                {"-1 < tid", "false"},
                {"-1L < tid", "true"},
                {"INT_MIN / -1", "-2147483648"},
                {"~tid", "4294967292"},
                {"-8 >> 1", "-4"},
                {"1 << 40", "0"},
                {"count / 2.0", "3.5"},
                {"ratio", "0.1"},
                {"ratio + 0.0", "0.10000000149011612"},
                {"ratio == 0.1f && ratio != 0.1", "true"},
                {"1.0f / 0", "inf"},
                {"count > 5 ? 1 : 2.5", "1"},
                {"0 ? 1 : 0 ? 2 : 3", "3"},
                {"!count || !!ratio", "true"},
                {"none && none->x", "false"},
                {"(1, 2)", "2"},
                {"point.low - 6", "-1"}});
}

TEST_F(ExpressionTest, ReadsLiterals) {
  expectValues({{"0x1F + 010 + 0b11 + 1'000", "1042"},
                {"1e3 + .5 + 0x1p-2", "1000.75"},
                {"'a' + '\\n' + '\\x01' + '\\0' + '\\''", "147"},
                {"18446744073709551615ull", "18446744073709551615"}});
  for (const auto& [text, type] : Table{{"2147483648", "long"},
                                        {"0x80000000", "unsigned int"},
                                        {"1ull", "unsigned long long"},
                                        {"'a'", "char"},
                                        {"'a' + 'b'", "int"},
                                        {"1.f", "float"},
                                        {"&grid[1]", "int (*)[3]"},
                                        {"grid", "int [2][3]"}}) {
    EXPECT_EQ(get(text).type, type) << text;
  }
}

TEST_F(ExpressionTest, CastsAndSizes) {
  expectValues({{"(unsigned char)300", "44"},
                {"(char)200", "-56"},
                {"(int)-2.9", "-2"},
                {"(int)1e20", "2147483647"},
                {"(unsigned)-1.5", "0"},
                {"float(count) / 2", "3.5"},
                {"static_cast<long long int>(count) << 40", "7696581394432"},
                {"(__half)0.1", "0.099975586"},
                {"(bool)0.25", "true"},
                {"(Mode)0", "Off"},
                {"(Mode)9", "9"},
                {"((const Point*)cells)->x", "1"},
                {"((int (*)[2])cells)[2][1]", "6"},
                {"*(uint32_t*)&point.y", "1056964608"},
                {"(count) - 1", "6"},
                {"sizeof(Point) + sizeof grid + sizeof(*none) + sizeof(short*)", "56"}});
}

TEST_F(ExpressionTest, ReachesMembersElementsAndPointers) {
  expectValues({{"point", "{x = 8, y = 0.5, low = 5, high = -2}"},
                {"at->y + (*at).x + at.x", "16.5"},
                {"grid", "{{1, 2, 3}, {4, 5, 6}}"},
                {"grid[1][tid - 1] + 1[cells]", "8"},
                {"*(cells + 4) - *&cells[1]", "3"},
                {"&grid[1][1] - cells", "4"},
                {"cells + 1", "0x10000004"},
                {"cells == grid[0] && none == nullptr", "true"},
                {"*cells@4", "{1, 2, 3, 4}"},
                {"cells[2]@tid", "{3, 4, 5}"},
                {"*cells@2@2", "{{1, 2}, {3, 4}}"},
                {"mode == Mode::On", "true"},
                {"letters", R"("a\"b\n")"},
                {"text + 2", R"(0x10000026 "b\n")"},
                {"*text", "97"}});
}

TEST_F(ExpressionTest, CallsPureMath) {
  expectValues({{"abs(-count) + min(count, 2) + std::max(-1, -2)", "8"},
                {"max(-1, tid)", "4294967295"},
                {"min(ratio, 1)", "0.1"},
                {"sqrtf(2)", "1.4142135"},
                {"pow(2, 10) + fabs(-1)", "1025"},
                {"isnan(0.0f / 0) && isinf(-INFINITY) && !isnan(ratio)", "true"}});
}

TEST_F(ExpressionTest, Assigns) {
  expectValues({{"count = 2.7", "2"},
                {"count++", "2"},
                {"cells[count++] += 10", "14"},
                {"count", "4"},
                {"point.high = 65", "-63"},
                {"--point.low", "4"},
                {"point", "{x = 8, y = 0.5, low = 4, high = -63}"},
                {"*(Point*)cells = point, grid[0][0]", "8"},
                {"ratio = count = 1", "1"}});
}

TEST_F(ExpressionTest, ErrorsNameTheCause) {
  for (const auto& [text, part] : Table{{"cout", "Did you mean `count`?"},
                                        {"zebra", "Look elsewhere."},
                                        {"later + 1", "`later` is not yet assigned"},
                                        {"none->y", "the pointer is null"},
                                        {"*none", "the pointer is null"},
                                        {"cells[1000]", "in no allocation"},
                                        {"count / 0", "division by zero"},
                                        {"helper(1)", "`helper` cannot be called"},
                                        {"point.size()", "`size` cannot be called"},
                                        {"point.z", "It has x, y, low, high."},
                                        {"&count", "has no address"},
                                        {"ratio % 2", "cannot be applied to `float` and `int`"},
                                        {"3 = 4", "only a variable or memory"},
                                        {"*cells@0", "must be positive"},
                                        {"(1 + 2", "`)` should follow"},
                                        {"1 2", "expected an operator"},
                                        {"09", "not a literal"},
                                        {"", "a value should follow"}}) {
    EXPECT_PRED2(contains, outcomeOf(text), part);
  }
  EXPECT_PRED2(contains, outcomeOf(std::string(500, '(')), "nests more than");
  EXPECT_PRED2(contains, outcomeOf(std::string(500, '!') + "1"), "nests more than");
  EXPECT_PRED2(contains, outcomeOf(std::string(5000, '1')), "longer than");
}

TEST_F(ExpressionTest, ChildrenArePagedAndTheirExpressionsWork) {
  const Variable huge = get("*cells@1000000000");
  EXPECT_EQ(huge.childCount, 1'000'000'000);
  EXPECT_TRUE(huge.value.ends_with("…}"));
  EXPECT_EQ(huge.children(999'999'999, 5).size(), 1);
  EXPECT_EQ(get("none").childCount, 0);
  for (const char* text :
       {"grid", "at", "*at", "(Point*)cells", "(cells) + (1)", "*cells@3", "&grid"}) {
    std::vector<Variable> open = {get(text)};
    while (!open.empty()) {
      const Variable variable = open.back();
      open.pop_back();
      EXPECT_EQ(outcomeOf(variable.expression), variable.value) << variable.expression;
      for (Variable& child : variable.children(0, variable.childCount))
        open.push_back(std::move(child));
    }
  }
}

TEST_F(ExpressionTest, ConditionsSeeEachValueAndNeverAssign) {
  const Condition condition("count % 2 == 0", *thread);
  EXPECT_FALSE(condition.holds(*thread));
  get("count = 4");
  EXPECT_TRUE(condition.holds(*thread));
  EXPECT_THROW(Condition("count = 3", *thread), Error);
  EXPECT_THROW(Condition("point", *thread), Error);
}

TEST(Scalar, EverySmallFloatSurvivesARoundTrip) {
  for (const char* name : {"__half", "__nv_bfloat16"}) {
    const Type& type = *findBuiltinType(name);
    for (uint64_t bits = 0; bits <= UINT16_MAX; ++bits) {
      const Scalar value = decode(type, bits);
      ASSERT_EQ(encode(type, value), std::isnan(toDouble(value)) ? 0x7fff : bits) << name;
    }
  }
  EXPECT_EQ(toDouble(decode(*findBuiltinType("__half"), 0x7bff)), 65504);
}

template <typename Left, typename Right>
void expectAsTheCompiler(ToyThread& names, const std::string& leftType,
                         const std::string& rightType, std::mt19937& random) {
  const auto a = static_cast<Left>(static_cast<int>(random() % 2001) - 1000);
  const auto b = static_cast<Right>(static_cast<int>(random() % 200) * 2 - 199);
  const auto expect = [&](const char* sign, auto expected) {
    const std::string text = fmt::format("({}){} {} ({}){}", leftType, +a, sign, rightType, +b);
    EXPECT_EQ(evaluate(text, names, std::make_shared<ToyThread>()).value,
              fmt::format("{}", expected))
        << text;
  };
  using Common = decltype(a + b);
  expect("+", a + b);
  expect("-", a - b);
  expect("*", a * b);
  expect("/", a / b);
  expect("<", static_cast<Common>(a) < static_cast<Common>(b));
}

TEST_F(ExpressionTest, MixedArithmeticAgreesWithTheCompiler) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    expectAsTheCompiler<int, unsigned>(*thread, "int", "unsigned", random);
    expectAsTheCompiler<unsigned char, short>(*thread, "unsigned char", "short", random);
    expectAsTheCompiler<unsigned, long>(*thread, "unsigned", "long", random);
    expectAsTheCompiler<size_t, signed char>(*thread, "size_t", "signed char", random);
    expectAsTheCompiler<unsigned, float>(*thread, "unsigned", "float", random);
    expectAsTheCompiler<float, double>(*thread, "float", "double", random);
  }
}

TEST_F(ExpressionTest, AnyTextGivesAValueOrAnError) {
  const std::vector<std::string_view> pieces = split(
      "count tid ratio grid cells at none point text later mode Point int void unsigned sizeof min "
      "( ) ( ) [ ] . -> x high + - * * & / % << >> < == && ? : , = += ++ ! ~ @ :: 0 1 -1 2.5 1e999 "
      "0xffffffffffffffff ' 'a' \" \\ (int*) (void*) (Point) static_cast",
      ' ');
  std::mt19937 random(2);
  int values = 0;
  for (int round = 0; round < 40'000; ++round) {
    std::string text;
    for (auto count = 1 + random() % 7; count > 0; --count) {
      text += std::string(pieces[random() % pieces.size()]) + (random() % 4 == 0 ? "" : " ");
    }
    try {
      ASSERT_FALSE(get(text).value.empty()) << text;
      ++values;
    } catch (const Error& error) {
      ASSERT_STRNE(error.what(), "") << text;
    }
  }
  EXPECT_GT(values, 1000);
}

}  // namespace
}  // namespace warpstep::debug::expression
