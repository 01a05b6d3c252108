#include "ptx/parser/body_parser.h"

#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ptx/parser/constant.h"
#include "ptx/parser/declaration.h"
#include "ptx/parser/scanner.h"

namespace warpstep::ptx {
namespace {

constexpr uint64_t kMaxRegisters = uint64_t{1} << 22;

/// What a name means in its scope.
struct Binding {
  enum class Kind : uint8_t { Register, NumberedRegisters, VectorRegister, Variable, Label };

  Kind kind;
  uint32_t index;
  uint32_t count = 1;
};

struct Scope {
  std::optional<size_t> parent;
  std::unordered_map<std::string_view, Binding> names;
};

/// A use of a label, which may come before its definition.
struct LabelUse {
  size_t scope;
  uint32_t instruction = 0;
  std::string_view list;  ///< Set for an entry of `.branchtargets`,
  std::string_view name;  ///< with this name.
};

class BodyParser {
 public:
  explicit BodyParser(const Function& function)
      : scanner_(*function.module,
                 function.isDefined() ? function.bodyText : function.module->text().substr(0, 0)) {}

  Body parse() {
    if (scanner_.accept('{')) parseScope(0);
    resolveLabels();
    return std::move(body_);
  }

 private:
  uint32_t nextInstruction() const { return body_.instructions.size(); }

  void parseScope(unsigned depth) {
    if (depth > kMaxNesting) scanner_.fail("scopes are nested too deeply");
    const size_t outer = scope_;
    scope_ = scopes_.size();
    scopes_.push_back({.parent = depth == 0 ? std::nullopt : std::optional(outer)});
    while (!scanner_.accept('}')) {
      if (scanner_.accept('{')) {
        parseScope(depth + 1);
      } else if (scanner_.peek() == '.') {
        parseDirective(scanner_.directive());
      } else if (!scanner_.accept(';')) {
        parseLabelOrInstruction();
      }
    }
    scope_ = outer;
  }

  void parseDirective(std::string_view word) {
    if (word == "loc") {
      parseLine();
    } else if (word == "reg") {
      parseRegisters();
    } else if (const auto space = spaceNamed(word)) {
      for (Variable& variable : parseVariables(scanner_, *space)) {
        bind(variable.name,
             {Binding::Kind::Variable, static_cast<uint32_t>(body_.variables.size())});
        body_.variables.push_back(std::move(variable));
      }
    } else if (word == "branchtargets") {
      do {
        labelUses_.push_back({.scope = scope_, .list = lastLabel_, .name = scanner_.identifier()});
      } while (scanner_.accept(','));
    } else if (word == "pragma" || word == "callprototype" || word == "calltargets") {
      scanner_.skipPast(';');
    } else {
      scanner_.fail(fmt::format("unknown '.{}'", word));
    }
  }

  Location parseLocation() {
    Location location;
    location.file = scanner_.unsignedInteger();
    location.line = scanner_.unsignedInteger();
    location.column = scanner_.unsignedInteger();
    return location;
  }

  void parseLine() {
    LineEntry entry{.instruction = nextInstruction(), .location = parseLocation()};
    while (scanner_.accept(',')) {
      if (scanner_.identifier() == "inlined_at") {
        entry.inlinedAt = parseLocation();
        continue;
      }
      const char* start =
          scanner_.directive().empty() ? scanner_.identifier().data() : scanner_.position();
      parseOffset(scanner_);
      entry.inlinedFunction = trim({start, scanner_.position()});
    }
    body_.lines.push_back(entry);
  }

  void parseRegisters() {
    const DeclaredType declared = parseDeclaredType(scanner_);
    do {
      const std::string_view name = scanner_.identifier();
      const bool isNumbered = scanner_.accept('<');
      const uint64_t count = isNumbered ? scanner_.unsignedInteger() : declared.vectorLength;
      if (isNumbered) scanner_.expect('>');
      const uint32_t first = body_.registerCount();
      if (count > kMaxRegisters - first) scanner_.fail("a function has more than 2^22 registers");
      const auto kind = isNumbered   ? Binding::Kind::NumberedRegisters
                        : count == 1 ? Binding::Kind::Register
                                     : Binding::Kind::VectorRegister;
      body_.registers.push_back(
          {name, declared.type, first, static_cast<uint32_t>(count), isNumbered});
      // `%r<9>` and `%r` are different names, so the first is kept apart.
      bind(isNumbered ? numberedKey(name) : name, {kind, first, static_cast<uint32_t>(count)});
    } while (scanner_.accept(','));
    scanner_.expect(';');
  }

  std::string_view numberedKey(std::string_view prefix) {
    return numberedKeys_.try_emplace(prefix, std::string(prefix) + '<').first->second;
  }

  void bind(std::string_view name, Binding binding) {
    scopes_[scope_].names.insert_or_assign(name, binding);
  }

  const Binding* lookUp(std::string_view name, std::optional<size_t> scope) const {
    for (; scope; scope = scopes_[*scope].parent) {
      const auto found = scopes_[*scope].names.find(name);
      if (found != scopes_[*scope].names.end()) return &found->second;
    }
    return nullptr;
  }

  std::optional<uint32_t> lookUpNumbered(std::string_view name) const {
    for (size_t digits = name.find_last_not_of("0123456789") + 1; digits < name.size(); ++digits) {
      const auto key = numberedKeys_.find(name.substr(0, digits));
      const Binding* binding = key == numberedKeys_.end() ? nullptr : lookUp(key->second, scope_);
      const auto number = parseInteger<uint32_t>(name.substr(digits));
      if (binding != nullptr && number && *number < binding->count) return binding->index + *number;
    }
    return std::nullopt;
  }

  void parseLabelOrInstruction() {
    Instruction instruction;
    const char* start = scanner_.position();
    if (scanner_.accept('@')) instruction.guard = parseOperand(0);
    instruction.opcode = scanner_.dottedName();
    if (!instruction.guard && scanner_.accept(':')) {
      lastLabel_ = instruction.opcode;
      bind(lastLabel_, {Binding::Kind::Label, nextInstruction()});
      body_.labels.try_emplace(lastLabel_, nextInstruction());
      return;
    }
    parseOperands(instruction);
    instruction.text = {start, scanner_.position() - 1};
    if (!body_.lines.empty()) {
      instruction.location = body_.lines.back().location;
      instruction.inlinedAt = body_.lines.back().inlinedAt;
    }
    if (instruction.opcode.starts_with("bra")) {
      labelUses_.push_back({.scope = scope_, .instruction = nextInstruction()});
    }
    body_.instructions.push_back(std::move(instruction));
  }

  void parseOperands(Instruction& instruction) {
    const char* start = scanner_.position();
    isInCall_ = instruction.opcode.starts_with("call");
    try {
      instruction.operands = parseList(';', 0);
    } catch (const Error&) {
      // The syntax of a newer PTX should stop only a thread that gets here.
      instruction.isMalformed = true;
      scanner_.rewind(start);
      scanner_.skipPast(';');
    }
  }

  std::vector<Operand> parseList(char close, unsigned depth) {
    if (depth > kMaxNesting) scanner_.fail("operands are nested too deeply");
    std::vector<Operand> operands;
    if (scanner_.accept(close)) return operands;
    operands.reserve(3);
    do {
      Operand operand = parseOperand(depth);
      if (scanner_.accept('|')) {
        operand = {.kind = Operand::Kind::Pair, .parts = {operand, parseOperand(depth)}};
      }
      operands.push_back(std::move(operand));
    } while (scanner_.accept(','));
    scanner_.expect(close);
    return operands;
  }

  Operand parseOperand(unsigned depth) {
    if (scanner_.accept('{')) {
      return {.kind = Operand::Kind::Vector, .parts = parseList('}', depth + 1)};
    }
    if (isInCall_ && scanner_.accept('(')) {
      return {.kind = Operand::Kind::List, .parts = parseList(')', depth + 1)};
    }
    if (scanner_.accept('[')) {
      Operand address{.kind = Operand::Kind::Address, .parts = parseList(']', depth + 1)};
      if (address.parts.empty()) scanner_.fail("expected an address");
      address.value = std::exchange(address.parts[0].value, 0);
      return address;
    }
    const char* start = scanner_.position();
    const bool isNegated = scanner_.accept('!') || scanner_.accept('-');
    if (!scanner_.atIdentifier() || scanner_.accept("WARP_SZ")) {
      scanner_.rewind(start);
      return parseConstant(scanner_);
    }
    Operand operand = resolve(scanner_.dottedName());
    operand.negated = isNegated;
    operand.value = parseOffset(scanner_);
    return operand;
  }

  Operand resolve(std::string_view name) const {
    if (name == "_") return {.kind = Operand::Kind::Sink, .name = name};
    const std::string_view stem = name.substr(0, name.find('.'));
    const Binding* binding = lookUp(stem, scope_);
    if (binding == nullptr || binding->kind == Binding::Kind::Label) {
      const auto index = lookUpNumbered(stem);
      return {.kind = index ? Operand::Kind::Register : Operand::Kind::Symbol,
              .index = index.value_or(0),
              .name = name};
    }
    if (binding->kind == Binding::Kind::VectorRegister) return resolveVector(name, *binding);
    const bool isVariable = binding->kind == Binding::Kind::Variable;
    return {.kind = isVariable ? Operand::Kind::Variable : Operand::Kind::Register,
            .index = binding->index,
            .name = name};
  }

  /// `v` stands for all its elements, and `v.y` or `v.g` for one.
  Operand resolveVector(std::string_view name, const Binding& binding) const {
    const auto element = [&](uint32_t offset) {
      return Operand{
          .kind = Operand::Kind::Register, .index = binding.index + offset, .name = name};
    };
    if (contains(name, ".")) {
      const size_t position = std::string_view("xyzwrgba").find(name.back());
      if (position == std::string_view::npos || position % 4 >= binding.count) {
        scanner_.fail("the vector has no such element");
      }
      return element(position % 4);
    }
    Operand vector{.kind = Operand::Kind::Vector, .name = name};
    for (uint32_t offset = 0; offset < binding.count; ++offset) {
      vector.parts.push_back(element(offset));
    }
    return vector;
  }

  std::optional<uint32_t> findLabel(std::string_view name, size_t scope) const {
    const Binding* binding = lookUp(name, scope);
    if (binding == nullptr || binding->kind != Binding::Kind::Label) return std::nullopt;
    return binding->index;
  }

  void resolveLabels() {
    for (const LabelUse& use : labelUses_) {
      if (!use.name.empty()) {
        const auto target = findLabel(use.name, use.scope);
        if (!target) scanner_.fail(fmt::format("the label {} is not defined", use.name));
        body_.branchTargets[use.list].push_back(*target);
        continue;
      }
      for (Operand& operand : body_.instructions[use.instruction].operands) {
        if (const auto target = findLabel(operand.name, use.scope)) {
          operand.kind = Operand::Kind::Label;
          operand.index = *target;
        }
      }
    }
  }

  Scanner scanner_;
  Body body_;
  std::vector<Scope> scopes_;
  size_t scope_ = 0;
  std::unordered_map<std::string_view, std::string> numberedKeys_;
  std::vector<LabelUse> labelUses_;
  std::string_view lastLabel_;
  bool isInCall_ = false;
};

}  // namespace

Body parseBody(const Function& function) {
  return BodyParser(function).parse();
}

}  // namespace warpstep::ptx
