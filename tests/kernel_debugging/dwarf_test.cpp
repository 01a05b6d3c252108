#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "programs.h"
#include "ptx/dwarf/debug_info.h"
#include "ptx/dwarf/names.h"

namespace warpstep::ptx::dwarf {
namespace {

/// Looks at everything that a reader might, and counts the variables.
size_t visit(const Scope& scope) {
  size_t count = scope.variables.size();
  for (const Variable& variable : scope.variables) EXPECT_FALSE(spell(*variable.type).empty());
  for (const Scope& child : scope.children) count += visit(child);
  return count;
}

TEST(Dwarf, DescribesTypesAsTheSourceDoes) {
  const test::CompiledProgram values("values.cu");
  const DebugInfo info(values.module->sections());
  const Type* square = info.findType("Square");
  ASSERT_NE(square, nullptr);
  ASSERT_EQ(square->members.size(), 3);
  EXPECT_TRUE(square->members[1].isBase);
  EXPECT_EQ(square->members[1].name, "Named");
  EXPECT_EQ(spell(*square->members[1].type->members[0].type), "const char *");

  const Member& delta = info.findType("Flags")->members[1];
  EXPECT_EQ(std::tuple(delta.offset, delta.bitOffset, delta.bitSize), std::tuple(0, 1, 5));
  const Type* node = info.findType("Node");
  EXPECT_EQ(node->members[1].type->target, node);
  EXPECT_EQ(info.findType("physics::Phase")->enumerators.back().name, "physics::Phase::Gas");
  EXPECT_EQ(info.findType("Missing"), nullptr);
}

TEST(Dwarf, NamesLoseWhatNvccAdded) {
  EXPECT_EQ(sourceName("_ZN37_INTERNAL_4714092f_7_flow_cu_2a8c4f9b9atomicAddEPii"), "atomicAdd");
  EXPECT_EQ(sourceName("_ZN1a12_GLOBAL__N_11qE"), "a::q");
  EXPECT_EQ(sourceName("_ZN6MatrixIfE2atEii"), "Matrix<float>::at");
  EXPECT_EQ(unqualified("a::Pair<b::C, int>"), "Pair<b::C, int>");
}

TEST(Dwarf, WithoutSectionsNothingIsFound) {
  const DebugInfo info({});
  EXPECT_FALSE(info.isPresent());
  EXPECT_EQ(info.function("f"), nullptr);
  EXPECT_TRUE(info.globals().empty());
}

TEST(Dwarf, DamageGivesAnErrorOrAResult) {
  const test::CompiledProgram values("values.cu");
  std::mt19937 random(7);
  size_t variables = 0;
  size_t errors = 0;
  for (int round = 0; round < 300; ++round) {
    TextSections sections = values.module->sections();
    const char* name = round % 4 == 0   ? ".debug_abbrev"
                       : round % 4 == 1 ? ".debug_loc"
                                        : ".debug_info";
    std::string text(sections.find(name)->second);
    for (int change = 0; change <= round % 20; ++change) {
      char& c = text[random() % text.size()];
      if ((c >= '0' && c <= '9') || round % 10 == 0) c = static_cast<char>('0' + random() % 10);
    }
    sections.find(name)->second = text;
    try {
      const DebugInfo info(sections);
      for (const Function& function : values.module->functions()) {
        if (const Scope* scope = info.function(std::string(function.name)))
          variables += visit(*scope);
      }
      variables += info.globals().size() + info.enums().size();
    } catch (const Error&) {
      ++errors;
    }
  }
  EXPECT_GT(variables, 0);
  EXPECT_GT(errors, 0);
}

}  // namespace
}  // namespace warpstep::ptx::dwarf
