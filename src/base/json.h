#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warpstep {

/// An immutable JSON value that is cheap to copy. It keeps nlohmann's header, which takes seconds
/// to compile, in one source file, and words type errors for the user.
///
/// Null stands for "absent": objects leave null members out, and a missing member reads as null.
class Json {
 public:
  using Member = std::pair<std::string, Json>;
  static constexpr int kMaxDepth = 256;

  Json() = default;
  Json(bool value);
  Json(int64_t value);
  template <std::integral Integer>
  Json(Integer value) : Json(static_cast<int64_t>(value)) {}
  /// NaN and the infinities are written as null.
  Json(double value);
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(const std::vector<Json>& items);
  Json(std::initializer_list<Member> members);
  template <typename Value>
  Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json()) {}

  static Json emptyObject();

  /// The array of `convert(item)` for each item.
  template <typename Range, typename Convert>
  static Json arrayOf(const Range& range, Convert convert) {
    std::vector<Json> items;
    items.reserve(std::size(range));
    for (const auto& item : range) items.emplace_back(convert(item));
    return items;
  }
  template <typename Range>
  static Json arrayOf(const Range& range) {
    return arrayOf(range, [](const auto& item) { return Json(item); });
  }

  /// Throws Error for text that is not JSON or nests deeper than `kMaxDepth`.
  static Json parse(std::string_view text);
  /// Bytes that are not UTF-8 become U+FFFD.
  std::string dump() const;

  /// This object with more members, which replace any of the same name.
  Json with(const Json& members) const;

  bool isNull() const;
  bool isString() const;
  bool isArray() const;
  bool isObject() const;
  bool operator==(const Json& other) const;

  // Readers throw a usage error that names the member if it is missing or has another type.
  // Null reads as an empty array or object.
  Json operator[](std::string_view key) const;
  std::vector<Json> items() const;
  std::vector<Member> members() const;
  std::string text() const;
  bool boolean() const;
  double number() const;
  int64_t integer(int64_t least = std::numeric_limits<int>::min(),
                  int64_t most = std::numeric_limits<int>::max()) const;

  std::string textOr(const std::string& absent) const { return isNull() ? absent : text(); }
  bool booleanOr(bool absent) const { return isNull() ? absent : boolean(); }
  int integerOr(int absent) const { return isNull() ? absent : static_cast<int>(integer()); }

  /// Throws "`name` must be `expected`".
  [[noreturn]] void reject(std::string_view expected) const;

 private:
  struct Access;

  std::shared_ptr<const void> value_;
  std::string name_;
};

}  // namespace warpstep
