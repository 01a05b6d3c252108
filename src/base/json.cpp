#include "base/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"

namespace warpstep {
namespace {

using Value = nlohmann::json;

std::shared_ptr<const void> share(Value value) {
  return std::make_shared<Value>(std::move(value));
}

/// The library parses any depth, but copies and prints by recursion.
void requireShallow(std::string_view text) {
  int64_t depth = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      inString = !inString;
    } else if (inString) {
      i += c == '\\' ? 1 : 0;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if ((c == '[' || c == '{') && ++depth > Json::kMaxDepth) {
      throw Error("JSON nests deeper than " + std::to_string(Json::kMaxDepth) + " levels");
    }
  }
}

}  // namespace

struct Json::Access {
  static const Value& of(const Json& json) {
    static const Value null;
    return json.value_ ? *static_cast<const Value*>(json.value_.get()) : null;
  }

  static Json part(const Json& whole, const Value* value, std::string_view name) {
    Json json;
    json.value_ = std::shared_ptr<const void>(whole.value_, value);
    json.name_ = name;
    return json;
  }

  static Json holding(Value value) {
    Json json;
    json.value_ = share(std::move(value));
    return json;
  }
};

Json::Json(bool value) : value_(share(value)) {}
Json::Json(int64_t value) : value_(share(value)) {}
Json::Json(double value) : value_(share(value)) {}
Json::Json(std::string_view text) : value_(share(std::string(text))) {}

Json::Json(const std::vector<Json>& items) {
  Value array = Value::array();
  for (const Json& item : items) array.push_back(Access::of(item));
  value_ = share(std::move(array));
}

Json::Json(std::initializer_list<Member> members) {
  Value object = Value::object();
  for (const auto& [key, value] : members) {
    if (!value.isNull()) object[key] = Access::of(value);
  }
  value_ = share(std::move(object));
}

Json Json::emptyObject() {
  return Access::holding(Value::object());
}

Json Json::parse(std::string_view text) {
  requireShallow(text);
  try {
    return Access::holding(Value::parse(text));
  } catch (const Value::exception& error) {
    const std::string what = error.what();
    throw Error("not JSON: " + what.substr(what.find(' ') + 1, 200));
  }
}

std::string Json::dump() const {
  return Access::of(*this).dump(-1, ' ', false, Value::error_handler_t::replace);
}

Json Json::with(const Json& members) const {
  Value object = isObject() ? Access::of(*this) : Value::object();
  for (const auto& [key, value] : members.members()) object[key] = Access::of(value);
  return Access::holding(std::move(object));
}

bool Json::isNull() const {
  return Access::of(*this).is_null();
}

bool Json::isString() const {
  return Access::of(*this).is_string();
}

bool Json::isArray() const {
  return Access::of(*this).is_array();
}

bool Json::isObject() const {
  return Access::of(*this).is_object();
}

bool Json::operator==(const Json& other) const {
  return Access::of(*this) == Access::of(other);
}

Json Json::operator[](std::string_view key) const {
  if (!isNull() && !isObject()) reject("an object");
  const Value& object = Access::of(*this);
  const auto found = object.find(std::string(key));
  return Access::part(*this, found == object.end() ? nullptr : &*found, key);
}

std::vector<Json> Json::items() const {
  if (!isNull() && !isArray()) reject("a list");
  std::vector<Json> items;
  for (const Value& item : Access::of(*this)) {
    items.push_back(Access::part(*this, &item, name_ + "[" + std::to_string(items.size()) + "]"));
  }
  return items;
}

std::vector<Json::Member> Json::members() const {
  if (isNull()) return {};
  if (!isObject()) reject("an object");
  std::vector<Member> members;
  for (const auto& [key, value] : Access::of(*this).get_ref<const Value::object_t&>()) {
    members.emplace_back(key, Access::part(*this, &value, key));
  }
  return members;
}

std::string Json::text() const {
  if (!isString()) reject("a string");
  return Access::of(*this).get_ref<const std::string&>();
}

bool Json::boolean() const {
  if (!Access::of(*this).is_boolean()) reject("true or false");
  return Access::of(*this).get<bool>();
}

double Json::number() const {
  if (!Access::of(*this).is_number()) reject("a number");
  return Access::of(*this).get<double>();
}

int64_t Json::integer(int64_t least, int64_t most) const {
  // Beyond 2^53 JSON's writers do not agree on a number's value.
  constexpr double kLargestExact = 9007199254740992.0;
  if (!Access::of(*this).is_number() || number() != std::trunc(number())) reject("an integer");
  const double value = number();
  if (std::abs(value) > kLargestExact || value < static_cast<double>(least) ||
      value > static_cast<double>(most)) {
    reject("from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return static_cast<int64_t>(value);
}

void Json::reject(std::string_view expected) const {
  const std::string subject = name_.empty() ? "the value" : "`" + name_ + "`";
  throw usageError(subject + (isNull() ? " is missing: it must be " : " must be ") +
                   std::string(expected));
}

}  // namespace warpstep
