#include "ptx/parser/module_parser.h"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "base/text.h"
#include "ptx/parser/declaration.h"

namespace warpstep::ptx {
namespace {

std::optional<Linkage> linkageNamed(std::string_view word) {
  if (word == "visible") return Linkage::Visible;
  if (word == "weak" || word == "common") return Linkage::Weak;
  if (word == "extern") return Linkage::Extern;
  return std::nullopt;
}

/// Up to three numbers; those left out are 1.
Dim3 parseExtent(Scanner& scanner) {
  std::array<uint32_t, 3> extent = {1, 1, 1};
  for (uint32_t& dimension : extent) {
    if (!scanner.atDigit()) break;
    dimension = scanner.unsignedInteger();
    scanner.accept(',');
  }
  return {extent[0], extent[1], extent[2]};
}

}  // namespace

void ModuleParser::parse() {
  if (scanner_.directive() != "version") scanner_.fail("PTX starts with .version");
  parseVersion();
  while (!scanner_.atEnd()) {
    if (!scanner_.accept(';')) parseDirective(scanner_.directive());
  }
  for (const auto& [alias, original] : aliases_) {
    const auto found = module_.functionsByName_.find(original);
    if (found == module_.functionsByName_.end()) continue;
    Function* function = found->second;
    module_.functionsByName_[alias] = function;
  }
}

void ModuleParser::parseDirective(std::string_view word) {
  if (word == "target") {
    parseTarget();
  } else if (word == "address_size") {
    if (scanner_.unsignedInteger() != 64) scanner_.fail("only 64-bit addresses are supported");
  } else if (word == "file") {
    parseFile();
  } else if (word == "section") {
    parseSection();
  } else if (word == "pragma") {
    scanner_.skipPast(';');
  } else if (word == "alias") {
    const std::string_view alias = scanner_.identifier();
    scanner_.expect(',');
    aliases_.emplace_back(alias, scanner_.identifier());
  } else {
    parseDeclaration(word);
  }
}

void ModuleParser::parseVersion() {
  const std::vector<std::string_view> parts = split(scanner_.numberText(), '.');
  const auto major = parseInteger<uint8_t>(parts.front());
  const auto minor = parseInteger<uint8_t>(parts.back());
  if (parts.size() != 2 || !major || !minor) scanner_.fail("expected a version such as 8.0");
  module_.version_ = *major * 10 + *minor;
}

void ModuleParser::parseTarget() {
  do {
    const std::string_view word = scanner_.identifier();
    if (word == "debug") module_.isDebug_ = true;
    if (word.starts_with("sm_")) {
      std::from_chars(word.data() + 3, word.data() + word.size(), module_.architecture_);
    }
  } while (scanner_.accept(','));
}

void ModuleParser::parseFile() {
  const uint32_t index = scanner_.unsignedInteger();
  std::string name = scanner_.quotedString();
  // Some compilers name the folder first.
  if (scanner_.peek() == '"') name += '/' + scanner_.quotedString();
  module_.files_[index] = std::move(name);
  while (scanner_.accept(',')) scanner_.unsignedInteger();
}

void ModuleParser::parseSection() {
  scanner_.peek();
  const char* nameStart = scanner_.position();
  if (scanner_.directive().empty()) scanner_.identifier();
  const std::string_view name(nameStart, scanner_.position());
  scanner_.expect('{');
  // Sections hold only numbers and labels, and most of a debug module's text.
  const char* start = scanner_.position();
  scanner_.skipPast('}');
  module_.sections_.emplace(name, std::string_view(start, scanner_.position() - 1));
}

void ModuleParser::parseDeclaration(std::string_view word) {
  const std::optional<Linkage> linkage = linkageNamed(word);
  if (linkage) word = scanner_.directive();
  if (word == "entry" || word == "func") {
    parseFunction(linkage.value_or(Linkage::Internal), word == "entry");
    return;
  }
  const std::optional<Space> space = spaceNamed(word);
  if (!space) {
    scanner_.fail(word.empty() ? "expected a directive" : fmt::format("unknown '.{}'", word));
  }
  for (Variable& variable : parseVariables(scanner_, *space)) {
    variable.linkage = linkage.value_or(Linkage::Internal);
    addVariable(std::move(variable));
  }
}

void ModuleParser::addVariable(Variable variable) {
  Variable*& entry = module_.variablesByName_[variable.name];
  if (entry == nullptr) {
    entry = &module_.variables_.emplace_back(std::move(variable));
  } else if (variable.linkage != Linkage::Extern) {
    *entry = std::move(variable);
  }
}

void ModuleParser::parseFunction(Linkage linkage, bool isKernel) {
  std::vector<Variable> results = parseParameters();
  const std::string_view name = scanner_.identifier();
  std::vector<Variable> parameters = parseParameters();
  const LaunchBounds bounds = parseBounds();
  const std::string_view bodyText = scanner_.peek() == '{' ? scanner_.braces() : std::string_view();

  Function*& function = module_.functionsByName_[name];
  if (function == nullptr) function = &module_.functions_.emplace_back();
  if (function->isDefined()) return;
  function->module = &module_;
  function->name = name;
  function->linkage = linkage;
  function->isKernel = isKernel;
  function->parameters = std::move(parameters);
  function->results = std::move(results);
  function->bounds = bounds;
  function->bodyText = bodyText;
}

std::vector<Variable> ModuleParser::parseParameters() {
  std::vector<Variable> parameters;
  if (!scanner_.accept('(')) return parameters;
  while (!scanner_.accept(')')) {
    const std::string_view space = scanner_.directive();
    if (space != "param" && space != "reg") scanner_.fail("expected .param");
    const DeclaredType declared = parseDeclaredType(scanner_);
    parameters.push_back(parseDeclarator(scanner_, Space::Param, declared));
    if (scanner_.peek() != ')') scanner_.expect(',');
  }
  return parameters;
}

LaunchBounds ModuleParser::parseBounds() {
  LaunchBounds bounds;
  while (scanner_.peek() == '.') {
    const std::string_view word = scanner_.directive();
    if (word == "pragma") scanner_.skipPast(';');
    const Dim3 extent = parseExtent(scanner_);
    if (word == "maxntid") bounds.maxThreads = extent;
    if (word == "reqntid") bounds.requiredThreads = extent;
    if (word == "reqnctapercluster") bounds.requiredCluster = extent;
    if (word == "minnctapersm") bounds.minBlocksPerMultiprocessor = extent.x;
    if (word == "maxnreg") bounds.maxRegisters = extent.x;
  }
  return bounds;
}

}  // namespace warpstep::ptx
