// Random kernels with any control flow, irreducible loops included, against a scalar model. This
// tries the ordering of blocks, divergence, inlining and the optimiser.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <utility>

#include "test_gpu.h"

namespace warpstep::vgpu {
namespace {

constexpr uint32_t kThreads = 40;
constexpr unsigned kRegisters = 8;
constexpr unsigned kFuel = 60;
using Registers = std::array<uint32_t, kRegisters>;

/// Every kind has its PTX in `textOf` and its meaning in `model`.
enum class Kind : uint8_t { Copy, Constant, Add, Mix, Index, Guarded, Local, Call, Branch, Count };

struct Statement {
  Kind kind;
  unsigned to, a, b;
  unsigned number;
};

std::string textOf(const Statement& statement, size_t count) {
  // Temporaries that are written once are what the optimiser moves.
  constexpr std::array<const char*, static_cast<size_t>(Kind::Count)> kTexts = {
      "mov.b32 t, %r{1}; mov.b32 %r{0}, t;",
      "mov.b32 t, {3}; add.u32 %r{0}, t, 5;",
      "mov.b32 t, %r{1}; add.u32 %r{1}, %r{2}, 1; add.u32 %r{0}, t, %r{1};",
      "mul.lo.u32 t, %thread, {3}; xor.b32 %r{0}, t, %r{1};",
      "cvt.s64.s32 w, %r{1}; shl.b64 x, w, 5; mov.b64 y, {{%r{2}, {3}}}; add.s64 z, y, x; "
      "mov.b64 {{_, %r{0}}}, z;",
      "setp.lt.u32 p, %r{1}, %r{2}; @!p sub.u32 %r{0}, %r{0}, %r{1};",
      "ld.local.u32 t, [cell]; st.local.u32 [cell], %r{1}; mov.b32 %r{0}, t;",
      ".param .b32 a; .param .b32 r; st.param.b32 [a], %r{1}; call (r), halve, (a); "
      "ld.param.b32 %r{0}, [r];",
      "add.u32 %fuel, %fuel, 1; and.b32 t, %r{1}, 2; setp.eq.u32 p, t, 0; "
      "setp.lt.and.u32 q, %fuel, {5}, p; not.pred p, q; @!p bra L{4};"};
  return "{ .reg .b32 t; .reg .b64 w, x, y, z; .reg .pred p, q; " +
         fmt::format(fmt::runtime(kTexts[static_cast<size_t>(statement.kind)]), statement.to,
                     statement.a, statement.b, statement.number, statement.number % count, kFuel) +
         " }\n";
}

std::string kernelOf(const std::vector<Statement>& statements) {
  std::string text = R"(
    .func (.param .b32 r) halve(.param .b32 a) {
      .reg .b32 v; .reg .pred p;
      ld.param.b32 v, [a]; st.param.b32 [r], 77; setp.lt.u32 p, v, 9; @p ret;
      shr.u32 v, v, 1; st.param.b32 [r], v;
    }
    .entry k(.param .u64 out) {
      .reg .b32 %r<8>, %thread, %fuel; .reg .b64 %out; .local .b32 cell;
      mov.u32 %thread, %tid.x; mov.u32 %r0, %thread; shr.u32 %r1, %thread, 2;
  )";
  for (size_t index = 0; index < statements.size(); ++index) {
    text += fmt::format("L{}: {}", index, textOf(statements[index], statements.size()));
  }
  return text + R"(ld.param.u64 %out, [out]; mad.wide.u32 %out, %thread, 32, %out;
    st.v4.u32 [%out], {%r0, %r1, %r2, %r3}; st.v4.u32 [%out+16], {%r4, %r5, %r6, %r7}; })";
}

Registers model(const std::vector<Statement>& statements, uint32_t thread) {
  Registers r = {thread, thread / 4};
  uint32_t fuel = 0;
  uint32_t cell = 0;
  for (size_t next = 0; next < statements.size();) {
    const auto [kind, to, a, b, number] = statements[next++];
    const uint32_t first = r[a];
    if (kind == Kind::Copy) r[to] = first;
    if (kind == Kind::Constant) r[to] = number + 5;
    if (kind == Kind::Add) r[to] = first + (r[a] = r[b] + 1);
    if (kind == Kind::Mix) r[to] = thread * number ^ first;
    if (kind == Kind::Index)
      r[to] = (joinWords(r[b], number) + int64_t{static_cast<int32_t>(first)} * 32) >> 32;
    if (kind == Kind::Guarded && first >= r[b]) r[to] -= first;
    if (kind == Kind::Local) r[to] = std::exchange(cell, first);
    if (kind == Kind::Call) r[to] = first < 9 ? 77 : first / 2;
    if (kind == Kind::Branch && ++fuel < kFuel && (first & 2) == 0)
      next = number % statements.size();
  }
  return r;
}

TEST(RandomPrograms, GiveWhatAScalarModelDoes) {
  std::mt19937 random(1);
  const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
  for (int round = 0; round < 1000; ++round) {
    std::vector<Statement> statements(1 + below(30));
    for (Statement& statement : statements) {
      const auto kind = static_cast<Kind>(std::min(below(11), static_cast<unsigned>(Kind::Branch)));
      statement = {kind, below(kRegisters), below(kRegisters), below(kRegisters), below(1000)};
    }
    std::vector<Registers> expected(kThreads);
    for (uint32_t thread = 0; thread < kThreads; ++thread)
      expected[thread] = model(statements, thread);
    TestGpu gpu({moduleOf(kernelOf(statements))});
    for (const bool isDebugged : {false, true}) {
      const uint64_t out = gpu.zeros<Registers>(kThreads);
      ASSERT_EQ(faultText(runToEnd(gpu.request("k", 1, kThreads, {out}), isDebugged)), "");
      ASSERT_TRUE(gpu.download<Registers>(out) == expected)
          << "debugged " << isDebugged << kernelOf(statements);
    }
  }
}

}  // namespace
}  // namespace warpstep::vgpu
