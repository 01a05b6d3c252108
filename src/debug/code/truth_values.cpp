#include "debug/code/truth_values.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "debug/code/function_map.h"
#include "debug/expression/types.h"

namespace warpstep::debug {
namespace {

using OperandKind = ptx::Operand::Kind;
using Words = std::vector<std::string>;

/// `selp result, 1, 0, predicate`
bool makesTruthValue(const ptx::Instruction& instruction) {
  const std::vector<ptx::Operand>& operands = instruction.operands;
  const auto isNumber = [&](size_t at, int64_t value) {
    return operands[at].kind == OperandKind::Integer && operands[at].value == value;
  };
  return isOpcode(instruction, "selp") && operands.size() == 4 &&
         operands[0].kind == OperandKind::Register && isNumber(1, 1) && isNumber(2, 0);
}

/// The truth values of a statement that it does not compute with itself.
std::vector<uint32_t> resultsOf(const std::vector<ptx::Instruction>& code, uint32_t begin,
                                uint32_t end) {
  std::vector<uint32_t> results;
  for (uint32_t at = begin; at < end; ++at) {
    const bool isCopy = isOpcode(code[at], "mov");
    std::erase_if(results, [&](uint32_t result) {
      return !isCopy && std::ranges::count(code[at].operands, code[result].operands[0].name,
                                           &ptx::Operand::name) > 0;
    });
    if (!makesTruthValue(code[at])) continue;
    const bool isRepeated =
        !results.empty() && code[results.back()].operands[3].name == code[at].operands[3].name;
    if (!isRepeated) results.push_back(at);
  }
  return results;
}

/// The words before a plain `=`; none if anything else comes first.
Words wordsBeforeAssignment(std::string_view text) {
  const size_t sign = text.find('=');
  if (sign == std::string_view::npos || text.substr(sign).starts_with("==")) return {};
  const bool isPlain = std::ranges::all_of(text.substr(0, sign), [](unsigned char c) {
    return std::isalnum(c) != 0 || std::isspace(c) != 0 || c == '_';
  });
  return isPlain ? splitShellWords(text.substr(0, sign)) : Words();
}

/// Those words for each part of the statement between commas; nothing if a part has none.
std::vector<Words> targetsOf(std::string_view statement) {
  std::vector<Words> targets = {wordsBeforeAssignment(statement)};
  int depth = 0;
  for (size_t at = 0; at < statement.size() && statement[at] != ';'; ++at) {
    const char c = statement[at];
    depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    if (c == ',' && depth == 0) targets.push_back(wordsBeforeAssignment(statement.substr(at + 1)));
  }
  return std::ranges::any_of(targets, &Words::empty) ? std::vector<Words>() : targets;
}

const ptx::dwarf::Type* typeNamed(Words words) {
  std::erase(words, "const");
  const std::string name = join(words, " ");
  const ptx::dwarf::Type* type = expression::findBuiltinType(name == "auto"       ? "bool"
                                                             : name == "unsigned" ? "unsigned int"
                                                                                  : name);
  return type != nullptr && expression::isIntegral(*type) ? type : nullptr;
}

void addStatement(const FunctionMap& function, uint32_t begin, uint32_t end,
                  std::vector<TruthValue>& found) {
  const std::vector<ptx::Instruction>& code = function.function().body().instructions;
  const LineTable& lines = function.lines();
  const std::vector<uint32_t> results = resultsOf(code, begin, end);
  const SpotId id = lines.spotAt(begin);
  const Spot& spot = lines.spot(id);
  if (results.empty() || !spot.isUsers() || lines.routineOf(id).scope == nullptr) return;
  // The arguments of an inlined call would look like results.
  if (end < code.size() && lines.spotAt(end) != id && lines.isWithin(lines.spotAt(end), id)) return;
  const std::string_view line = spot.file->code(spot.line);
  const size_t column = code[begin].location.column - size_t{1};
  if (column >= line.size()) return;
  const std::vector<Words> targets = targetsOf(line.substr(column));
  if (targets.size() != results.size()) return;

  const Words typeWords(targets[0].begin(), targets[0].end() - 1);
  const ptx::dwarf::Type* type = typeNamed(typeWords);
  if (type == nullptr && !typeWords.empty()) return;
  const int lastLine = type != nullptr ? spot.file->endOfBlock(spot.line, column) : 0;
  for (size_t index = 0; index < results.size(); ++index) {
    found.push_back({targets[index].back(), type, lastLine, results[index],
                     code[results[index]].operands[0].index});
  }
}

}  // namespace

std::vector<TruthValue> findTruthValues(const FunctionMap& function) {
  const std::vector<ptx::Instruction>& code = function.function().body().instructions;
  std::vector<TruthValue> found;
  for (uint32_t begin = 0, end = 0; begin < code.size(); begin = end) {
    while (end < code.size() &&
           (code[end].location == code[begin].location || code[end].location.line == 0)) {
      ++end;
    }
    addStatement(function, begin, end, found);
  }
  return found;
}

}  // namespace warpstep::debug
