#include "ptx/module.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "base/error.h"

namespace warpstep::ptx {
namespace {

using Kind = Operand::Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string kHeader = ".version 8.5\n.target sm_86, debug\n.address_size 64\n";
const std::string kSample = kHeader + R"ptx(
.extern .func (.param .b32 r) helper(.param .b64 p);
.global .align 4 .b8 table[16] = {1, 0, 2};
.const .f32 grid[2][2] = {{1.5}, {0f40000000, -2.0}};
.global .attribute(.managed) .align 8 .u64 pointers[2] = {generic(table)+4, kernel};
.global .u8 packed[2] = {7, 0xFF00(generic(table)+1)};
.extern .shared .align 16 .b8 dynamic[];
.visible .entry kernel(.param .u64 .ptr .align 1 out, .param .align 8 .b8 pair[24])
.maxntid 128, 2 .minnctapersm 3
{
  .reg .b32 %r<12>; .reg.pred %p<2>; .reg .v2 .f32 v;
  .local .align 8 .b8 depot[48];
  .loc 1 10 3
top:  // a brace in a comment: }
  ld.local.u32 %r11, [depot+-4];
  { .reg .b32 %r11; again: mov.b32 %r11, (1 << 4) + 2; bra again; }
  .loc 2 5 1, function_name $name+3, inlined_at 1 11 7
  { again: @!%p1 bra again; }
  shfl.sync.up.b32 %r1|%p0, %tid.x, 0x1F, v.y, v;
  future.op %r1 ? 3;
  bra end;
end:
}
.file 1 "/a b/caf\303\251.cu", 0, 0
.section .debug_info { .b8 1, 2 }
)ptx";

TEST(Module, ReadsTheHeaderFilesAndSections) {
  const Module module(kSample + '\0' + '\0');
  EXPECT_EQ(module.version(), 85);
  EXPECT_EQ(module.architecture(), 86);
  EXPECT_TRUE(module.isDebug());
  EXPECT_EQ(module.fileName(1), "/a b/café.cu");
  EXPECT_EQ(module.section(".debug_info"), " .b8 1, 2 ");
  EXPECT_EQ(module.section(".debug_abbrev"), "");
}

TEST(Module, ReadsInitialisers) {
  const Module module(kSample);
  EXPECT_THAT(module.findVariable("table")->initialBytes, ElementsAre(1, 0, 2));
  EXPECT_THAT(module.findVariable("grid")->initialBytes,
              ElementsAre(0, 0, 0xC0, 0x3F, 0, 0, 0, 0, 0, 0, 0, 0x40, 0, 0, 0, 0xC0));
  const Variable& pointers = *module.findVariable("pointers");
  EXPECT_TRUE(pointers.isManaged);
  EXPECT_THAT(pointers.relocations, ElementsAre(testing::FieldsAre(0, "table", 4, 8, 0),
                                                testing::FieldsAre(8, "kernel", 0, 8, 0)));
  EXPECT_THAT(module.findVariable("packed")->relocations,
              ElementsAre(testing::FieldsAre(1, "table", 1, 1, 1)));
  EXPECT_EQ(module.findVariable("dynamic")->size, 0);
}

TEST(Module, ReadsSignaturesAndLinesWithoutTheBody) {
  const Module module(kSample);
  EXPECT_FALSE(module.findFunction("helper")->isDefined());
  const Function& kernel = *module.findFunction("kernel");
  EXPECT_EQ(kernel.parameters[0].alignment, 8);
  EXPECT_EQ(kernel.parameters[1].size, 24);
  EXPECT_EQ(kernel.bounds.maxThreads, (Dim3{128, 2, 1}));
  EXPECT_EQ(kernel.bounds.minBlocksPerMultiprocessor, 3);
  EXPECT_THAT(kernel.scanLocations(), ElementsAre(Location{1, 10, 3}, Location{2, 5, 1}));
}

TEST(Module, ResolvesNamesByScope) {
  const Module module(kSample);
  const Body& body = module.findFunction("kernel")->body();
  const std::vector<Instruction>& code = body.instructions;
  ASSERT_EQ(code.size(), 7);
  EXPECT_EQ(code[0].operands[0].index, body.findRegister("%r11"));
  EXPECT_EQ(code[0].operands[1].parts[0].kind, Kind::Variable);
  EXPECT_EQ(code[0].operands[1].value, -4);
  EXPECT_NE(code[1].operands[0].index, code[0].operands[0].index);
  EXPECT_EQ(code[1].operands[1].value, 18);
  EXPECT_EQ(code[2].operands[0].index, 1);
  EXPECT_EQ(code[3].operands[0].index, 3);
  EXPECT_TRUE(code[3].guard->negated);
  EXPECT_EQ(code[3].inlinedAt, (Location{1, 11, 7}));
  EXPECT_EQ(body.lines[1].inlinedFunction, "$name+3");
  EXPECT_EQ(code[4].operands[0].kind, Kind::Pair);
  EXPECT_EQ(code[4].operands[1].kind, Kind::Symbol);
  EXPECT_EQ(code[4].operands[3].index, code[4].operands[4].parts[1].index);
  EXPECT_TRUE(code[5].isMalformed);
  EXPECT_EQ(code[6].operands[0].index, 7);
  EXPECT_EQ(body.labels.at("top"), 0);
}

TEST(Module, ABadBodyFailsOnlyWhenItIsNeeded) {
  const Module module(kHeader + ".func bad() {\n.nonsense; }");
  EXPECT_THAT([&] { module.findFunction("bad")->body(); },
              ThrowsMessage<Error>(HasSubstr("line 5 of the program's PTX: unknown '.nonsense'")));
}

TEST(Module, RefusesWhatExceedsItsLimits) {
  const auto parse = [](const std::string& text) {
    const Module module(kHeader + text);
    for (const Function& function : module.functions()) function.body();
  };
  EXPECT_THROW(parse(".func f() " + std::string(9999, '{') + std::string(9999, '}')), Error);
  EXPECT_THROW(parse(".global .u8 a[] = " + std::string(9999, '{')), Error);
  EXPECT_THROW(parse(".global .u8 a = " + std::string(9999, '(')), Error);
  EXPECT_THROW(parse(".global .u64 a[4294967296][4294967296];"), Error);
  EXPECT_THROW(parse(".global .u8 a[1] = {1, 2};"), Error);
  EXPECT_THROW(parse(".func f() { .reg .b32 %r<99999999999>; }"), Error);
}

TEST(Module, DamagedTextParsesOrGivesAnError) {
  std::mt19937 random(1);
  int refused = 0;
  constexpr int kRounds = 3000;
  for (int round = 0; round < kRounds; ++round) {
    std::string text = kSample;
    for (int edit = 0; edit < 3; ++edit) {
      text.replace(random() % text.size(), random() % 6,
                   kSample.substr(random() % kSample.size(), random() % 6));
    }
    try {
      const Module module(text);
      for (const Function& function : module.functions()) {
        function.scanLocations();
        const Body& body = function.body();
        for (const auto& [name, target] : body.labels) ASSERT_LE(target, body.instructions.size());
      }
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, kRounds);
}

}  // namespace
}  // namespace warpstep::ptx
