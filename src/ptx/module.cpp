#include "ptx/module.h"

#include <algorithm>
#include <charconv>

#include "ptx/parser/body_parser.h"
#include "ptx/parser/module_parser.h"

namespace warpstep::ptx {
namespace {

/// Takes blanks and a decimal number off the front of `text`.
bool takeNumber(std::string_view& text, uint32_t& number) {
  const size_t start = text.find_first_not_of(" \t");
  if (start == 0 || start == std::string_view::npos) return false;
  const auto [end, error] = std::from_chars(text.data() + start, text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

}  // namespace

const Body& Function::body() const {
  const std::lock_guard lock(parsing_);
  if (!body_) body_ = std::make_unique<Body>(parseBody(*this));
  return *body_;
}

std::vector<Location> Function::scanLocations() const {
  constexpr std::string_view kDirective = ".loc";
  std::vector<Location> locations;
  std::string_view rest = bodyText;
  for (size_t at = 0; (at = rest.find(kDirective)) != std::string_view::npos;) {
    rest.remove_prefix(at + kDirective.size());
    Location location;
    if (takeNumber(rest, location.file) && takeNumber(rest, location.line) &&
        takeNumber(rest, location.column)) {
      locations.push_back(location);
    }
  }
  return locations;
}

Module::Module(std::string text) : text_(std::move(text)) {
  // A fat binary pads its PTX with zeros.
  text_.resize(std::min(text_.size(), text_.find('\0')));
  ModuleParser(*this).parse();
}

size_t Module::lineOf(std::string_view part) const {
  return 1 + std::count(text_.data(), &*part.begin(), '\n');
}

std::string_view Module::fileName(uint32_t file) const {
  const auto found = files_.find(file);
  return found == files_.end() ? std::string_view() : found->second;
}

const Function* Module::findFunction(std::string_view name) const {
  const auto found = functionsByName_.find(name);
  return found == functionsByName_.end() ? nullptr : found->second;
}

const Variable* Module::findVariable(std::string_view name) const {
  const auto found = variablesByName_.find(name);
  return found == variablesByName_.end() ? nullptr : found->second;
}

std::string_view Module::section(std::string_view name) const {
  const auto found = sections_.lower_bound(name);
  return found == sections_.end() || found->first != name ? std::string_view() : found->second;
}

}  // namespace warpstep::ptx
