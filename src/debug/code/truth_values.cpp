#include "debug/code/truth_values.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "debug/code/function_map.h"
#include "debug/expression/types.h"

namespace warpstep::debug {
namespace {

using OperandKind = ptx::Operand::Kind;

/// `selp result, 1, 0, predicate`
bool makesTruthValue(const ptx::Instruction& instruction) {
  const std::vector<ptx::Operand>& operands = instruction.operands;
  return isOpcode(instruction, "selp") && operands.size() == 4 &&
         operands[0].kind == OperandKind::Register && operands[1].kind == OperandKind::Integer &&
         operands[1].value == 1 && operands[2].kind == OperandKind::Integer &&
         operands[2].value == 0;
}

/// Whether nothing but copies and jumps follow in the statement, so that this is its result.
bool endsStatement(const std::vector<ptx::Instruction>& code, uint32_t at) {
  for (uint32_t next = at + 1; next < code.size() && code[next].location == code[at].location;
       ++next) {
    if (isOpcode(code[next], "bra")) return !code[next].guard;
    if (!isOpcode(code[next], "mov")) return false;
  }
  return true;
}

/// The words before a plain `=`; none if anything else comes first, or a second declarator follows.
std::vector<std::string> wordsBeforeAssignment(std::string_view statement) {
  const size_t sign = statement.find('=');
  if (sign == std::string_view::npos || statement.substr(sign).starts_with("==")) return {};
  int depth = 0;
  for (const char c : statement.substr(0, statement.find(';'))) {
    depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    if (c == ',' && depth == 0) return {};
  }
  const std::string_view left = statement.substr(0, sign);
  const bool isPlain = std::ranges::all_of(left, [](unsigned char c) {
    return std::isalnum(c) != 0 || std::isspace(c) != 0 || c == '_';
  });
  return isPlain ? splitShellWords(left) : std::vector<std::string>();
}

const ptx::dwarf::Type* typeNamed(std::vector<std::string> words) {
  std::erase(words, "const");
  const std::string name = join(words, " ");
  const ptx::dwarf::Type* type = expression::findBuiltinType(name == "auto"       ? "bool"
                                                             : name == "unsigned" ? "unsigned int"
                                                                                  : name);
  return type != nullptr && expression::isIntegral(*type) ? type : nullptr;
}

}  // namespace

std::vector<TruthValue> findTruthValues(const FunctionMap& function) {
  const std::vector<ptx::Instruction>& code = function.function().body().instructions;
  std::vector<TruthValue> found;
  for (uint32_t at = 0; at < code.size(); ++at) {
    if (!makesTruthValue(code[at]) || !endsStatement(code, at)) continue;
    const SpotId id = function.lines().spotAt(at);
    const Spot& spot = function.lines().spot(id);
    if (!spot.isUsers() || function.lines().routineOf(id).scope == nullptr) continue;
    const std::string_view line = spot.file->code(spot.line);
    const size_t column = code[at].location.column - size_t{1};
    if (column >= line.size()) continue;
    std::vector<std::string> words = wordsBeforeAssignment(line.substr(column));
    if (words.empty()) continue;
    TruthValue truth{
        .name = words.back(), .instruction = at, .registerIndex = code[at].operands[0].index};
    words.pop_back();
    if (!words.empty()) {
      truth.declaredType = typeNamed(std::move(words));
      truth.lastLine = spot.file->endOfBlock(spot.line, column);
      if (truth.declaredType == nullptr) continue;
    }
    found.push_back(std::move(truth));
  }
  return found;
}

}  // namespace warpstep::debug
