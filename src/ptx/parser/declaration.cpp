#include "ptx/parser/declaration.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "ptx/parser/constant.h"

namespace warpstep::ptx {
namespace {

constexpr uint64_t kMaxVariableSize = uint64_t{1} << 40;
constexpr uint64_t kMaxInitialiserSize = uint64_t{1} << 30;
constexpr uint64_t kMaxAlignment = uint64_t{1} << 24;

/// Reads the values of an initialiser into its variable.
class InitialiserParser {
 public:
  /// `strides` has the bytes of one entry at each level of braces.
  InitialiserParser(Scanner& scanner, Variable& variable, std::vector<uint64_t> strides)
      : scanner_(scanner), variable_(variable), strides_(std::move(strides)) {}

  /// Returns the offset after the entry.
  uint64_t parseEntry(uint64_t offset, size_t depth) {
    if (!scanner_.accept('{')) return parseElement(offset);
    if (depth > kMaxNesting) scanner_.fail("an initialiser is nested too deeply");
    uint64_t next = offset;
    while (!scanner_.accept('}')) {
      next = parseEntry(next, depth + 1);
      if (scanner_.peek() != '}') scanner_.expect(',');
    }
    const bool isRow = depth > 0 && depth <= strides_.size();
    return isRow ? std::max(next, offset + strides_[depth - 1]) : next;
  }

 private:
  uint64_t parseElement(uint64_t offset) {
    const unsigned size = sizeOf(variable_.type);
    if (offset > kMaxInitialiserSize) scanner_.fail("an initialiser is too large");
    variable_.initialBytes.resize(offset + size);
    if (scanner_.atIdentifier()) {
      parseAddress({.offset = offset, .size = static_cast<uint8_t>(std::min(size, 8U))});
      return offset + size;
    }
    uint64_t bits = constantBits(parseConstant(scanner_), variable_.type);
    if (scanner_.accept('(')) bits = parseMaskedByte(offset, bits);
    for (unsigned byte = 0; byte < std::min(size, 8U); ++byte) {
      variable_.initialBytes[offset + byte] = static_cast<uint8_t>(bits >> (8 * byte));
    }
    return offset + size;
  }

  /// `0xFF00(name)` is one byte of an address, as a packed struct needs it.
  uint64_t parseMaskedByte(uint64_t offset, uint64_t mask) {
    const auto firstByte = static_cast<uint8_t>(std::countr_zero(mask) % 64 / 8);
    uint64_t bits = 0;
    if (scanner_.atIdentifier()) {
      parseAddress({.offset = offset, .size = 1, .firstByte = firstByte});
    } else {
      bits = (parseConstant(scanner_).value & mask) >> (8 * firstByte);
    }
    scanner_.expect(')');
    return bits;
  }

  void parseAddress(Relocation relocation) {
    relocation.symbol = scanner_.identifier();
    if (relocation.symbol == "generic" && scanner_.accept('(')) {
      relocation.symbol = scanner_.identifier();
      scanner_.expect(')');
    }
    relocation.addend = parseOffset(scanner_);
    variable_.relocations.push_back(relocation);
  }

  Scanner& scanner_;
  Variable& variable_;
  std::vector<uint64_t> strides_;
};

/// An omitted dimension is 0.
std::vector<uint64_t> parseDimensions(Scanner& scanner) {
  std::vector<uint64_t> dimensions;
  while (scanner.accept('[')) {
    dimensions.push_back(scanner.peek() == ']' ? 0 : parseConstant(scanner).value);
    scanner.expect(']');
  }
  return dimensions;
}

}  // namespace

DeclaredType parseDeclaredType(Scanner& scanner) {
  DeclaredType declared;
  bool hasType = false;
  bool describesPointee = false;
  while (scanner.peek() == '.') {
    const std::string_view word = scanner.directive();
    if (const auto type = typeNamed(word)) {
      declared.type = *type;
      hasType = true;
    } else if (word == "align") {
      const uint64_t alignment = scanner.unsignedInteger();
      if (!std::has_single_bit(alignment) || alignment > kMaxAlignment) {
        scanner.fail("an alignment must be a power of two up to 2^24");
      }
      if (!describesPointee) declared.alignment = alignment;
    } else if (word == "v2" || word == "v4" || word == "v8") {
      declared.vectorLength = word[1] - '0';
    } else if (word == "attribute") {
      scanner.expect('(');
      declared.isManaged |= scanner.directive() == "managed";
      scanner.skipPast(')');
      scanner.accept(')');
    } else if (word == "ptr") {
      describesPointee = true;
    } else if (!describesPointee || !spaceNamed(word)) {
      scanner.fail(fmt::format("unknown '.{}' in a declaration", word));
    }
  }
  if (!hasType) scanner.fail("expected a type");
  return declared;
}

Variable parseDeclarator(Scanner& scanner, Space space, const DeclaredType& declared) {
  const uint32_t elementSize = sizeOf(declared.type) * declared.vectorLength;
  Variable variable{.name = scanner.identifier(),
                    .space = space,
                    .type = declared.type,
                    .size = elementSize,
                    .alignment = std::max(declared.alignment, elementSize),
                    .isManaged = declared.isManaged};
  const std::vector<uint64_t> dimensions = parseDimensions(scanner);
  std::vector<uint64_t> strides(dimensions.size());
  for (size_t level = dimensions.size(); level-- > 0;) {
    strides[level] = variable.size;
    if (__builtin_mul_overflow(variable.size, dimensions[level], &variable.size) ||
        variable.size > kMaxVariableSize) {
      scanner.fail("a variable is larger than 2^40 bytes");
    }
  }
  if (!scanner.accept('=')) return variable;
  if (declared.type == Type::Opaque) {
    scanner.braces();
    return variable;
  }
  const uint64_t end = InitialiserParser(scanner, variable, std::move(strides)).parseEntry(0, 0);
  if (variable.size == 0) variable.size = end;
  if (end > variable.size) scanner.fail("an initialiser is larger than its variable");
  return variable;
}

std::vector<Variable> parseVariables(Scanner& scanner, Space space) {
  const DeclaredType declared = parseDeclaredType(scanner);
  std::vector<Variable> variables;
  do {
    variables.push_back(parseDeclarator(scanner, space, declared));
  } while (scanner.accept(','));
  scanner.expect(';');
  return variables;
}

}  // namespace warpstep::ptx
