#pragma once

// gdb's machine interface: https://sourceware.org/gdb/current/onlinedocs/gdb.html/GDB_002fMI.html

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpstep::gdb {

/// A line that is longer, or whose brackets nest deeper, is not a record.
inline constexpr size_t kMaxLineBytes = size_t{256} << 20;
inline constexpr int kMaxNesting = 64;

/// A string, a tuple or a list. A missing member reads as an empty value, so look-ups chain.
struct Value {
  std::string name;  ///< Empty for the items of most lists.
  std::string text;
  std::vector<Value> items;

  const Value& operator[](std::string_view member) const;
  bool has(std::string_view member) const;
  /// Decimal, or hexadecimal after "0x"; 0 for anything else.
  uint64_t number() const;
  int integer() const { return static_cast<int>(number()); }

  bool operator==(const Value&) const = default;
};

struct Record {
  enum class Kind {
    Result,        ///< ^done, ^running, ^error
    Execution,     ///< *stopped, *running
    Notification,  ///< = and +
    Console,       ///< ~ and @
    Log,           ///< &
  };

  Kind kind = Kind::Log;
  std::optional<uint64_t> token;
  std::string text;  ///< The class, such as "done", or a stream's text.
  Value results;
};

/// Nothing for the prompt, and for whatever else gdb or its libraries print between records.
std::optional<Record> parseRecord(std::string_view line);

/// One argument of a command, whatever `text` holds.
std::string quote(std::string_view text);

}  // namespace warpstep::gdb
