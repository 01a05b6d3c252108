#include "debug/expression/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "debug/expression/types.h"

namespace warpstep::debug::expression {
namespace {

using Kind = Type::Kind;

/// No further element or member is begun once the text is this long.
constexpr size_t kMaxSummary = 200;
constexpr uint64_t kMaxElements = 32;
constexpr uint64_t kMaxString = 200;
constexpr int kMaxDepth = 6;
constexpr std::string_view kMore = "…";

std::string formatReal(const Type& type, double value) {
  if (std::isnan(value)) return "nan";
  return type.size == 8 ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
}

std::string formatInteger(const Type& type, Scalar value) {
  return type.isSigned ? std::to_string(static_cast<int64_t>(value)) : std::to_string(value);
}

std::string formatEnum(const Type& type, Scalar value) {
  for (const ptx::dwarf::Enumerator& enumerator : type.enumerators) {
    if (decode(type, enumerator.value) == value) return enumerator.name;
  }
  return formatInteger(type, value);
}

bool isText(const Type& pointerOrArray) {
  const Type& element = pointerOrArray.target->plain();
  return element.kind == Kind::Integer && element.name == "char";
}

bool isPrintable(char c) {
  return c >= ' ' && c <= '~';
}

std::string escape(char c) {
  constexpr std::string_view kSpecial = "\n\t\r\"\\";
  constexpr std::string_view kLetters = "ntr\"\\";
  if (const size_t at = kSpecial.find(c); at != std::string_view::npos) return {'\\', kLetters[at]};
  return isPrintable(c) ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<uint8_t>(c));
}

class Formatter {
 public:
  explicit Formatter(const Machine& machine) : machine_(machine) {}

  std::string take() { return std::move(text_); }

  void append(const Object& object, int depth) {
    try {
      appendValue(followReference(object, machine_), depth);
    } catch (const Unavailable& problem) {
      text_ += "<" + problem.brief() + ">";
    }
  }

 private:
  void appendValue(const Object& object, int depth) {
    const Type& type = object.type->plain();
    if (type.kind == Kind::Struct) {
      appendStruct(object, depth);
    } else if (type.kind == Kind::Array) {
      appendArray(object, depth);
    } else if (isScalar(type)) {
      appendScalar(type, object.load(machine_));
    } else {
      text_ += "<" + spell(type) + ">";
    }
  }

  void appendScalar(const Type& type, Scalar value) {
    if (type.kind == Kind::Pointer) {
      text_ += fmt::format("{:#x}", value);
      const std::optional<String> string =
          isText(type) ? readString(value, UINT64_MAX) : std::nullopt;
      if (string) text_ += " " + string->quoted;
    } else if (type.kind == Kind::Bool && value <= 1) {
      text_ += value != 0 ? "true" : "false";
    } else if (type.kind == Kind::Enum) {
      text_ += formatEnum(type, value);
    } else {
      text_ += isFloating(type) ? formatReal(type, toDouble(value)) : formatInteger(type, value);
    }
  }

  struct String {
    std::string quoted;
    bool looksLikeText = true;
  };

  /// Nothing if not even its first character can be read.
  std::optional<String> readString(uint64_t address, uint64_t limit) const {
    String string{"\""};
    uint64_t length = 0;
    for (std::byte byte{}; length < std::min(limit, kMaxString); ++length) {
      const bool isReadable = machine_.read(address + length, {&byte, 1});
      if (!isReadable && length == 0) return std::nullopt;
      const char c = static_cast<char>(byte);
      if (!isReadable || c == '\0') break;
      string.quoted += escape(c);
      string.looksLikeText &= isPrintable(c) || c == '\n' || c == '\t';
    }
    string.quoted += '"';
    if (length == kMaxString) string.quoted += kMore;
    string.looksLikeText &= length > 0;
    return string;
  }

  void appendArray(const Object& object, int depth) {
    const Type& type = object.type->plain();
    if (object.storage.address && type.count == 0) {
      text_ += fmt::format("{:#x}", object.address());
      return;
    }
    if (object.storage.address && isText(type)) {
      const std::optional<String> string = readString(object.address(), type.count);
      if (string && string->looksLikeText) {
        text_ += string->quoted;
        return;
      }
    }
    text_ += '{';
    for (uint64_t index = 0; index < type.count && beginItem(index, depth); ++index) {
      append(object.element(index), depth + 1);
    }
    text_ += '}';
  }

  void appendStruct(const Object& object, int depth) {
    const std::vector<Member> members = shownMembers(*object.type);
    text_ += '{';
    for (size_t index = 0; index < members.size() && beginItem(index, depth); ++index) {
      const Member& member = members[index];
      if (!member.name.empty()) {
        text_ += (member.isBase ? "<" + member.name + ">" : member.name) + " = ";
      }
      append(object.part(member), depth + 1);
    }
    text_ += '}';
  }

  /// False, after an ellipsis, if there is no room for it.
  bool beginItem(uint64_t index, int depth) {
    if (index > 0) text_ += ", ";
    const bool fits = index < kMaxElements && depth < kMaxDepth && text_.size() < kMaxSummary;
    if (!fits) text_ += kMore;
    return fits;
  }

  const Machine& machine_;
  std::string text_;
};

}  // namespace

std::string format(const Object& object, const Machine& machine) {
  Formatter formatter(machine);
  formatter.append(object, 0);
  return formatter.take();
}

Object followReference(const Object& object, const Machine& machine) {
  if (!hasKind(*object.type, Kind::Reference)) return object;
  return Object::at(*object.type->plain().target, object.load(machine));
}

std::vector<Member> shownMembers(const Type& type) {
  std::vector<Member> members = type.plain().members;
  std::erase_if(members, [](const Member& member) {
    return member.name.starts_with("__nv_no_debug_dummy") ||
           (member.isBase && member.type->size <= 1 && member.type->plain().members.empty());
  });
  return members;
}

}  // namespace warpstep::debug::expression
