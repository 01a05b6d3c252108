#include "vgpu/instructions/printf_format.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <string_view>

#include "base/text.h"

namespace warpstep::vgpu {
namespace {

constexpr int kMaxWidth = 4096;

class Formatter {
 public:
  Formatter(const PrintfMemory& memory, uint64_t arguments, std::string& output)
      : memory_(memory), next_(arguments), hasArguments_(arguments != 0), output_(output) {}

  int format(std::string_view text) {
    for (rest_ = text; !rest_.empty();) {
      output_ += takeFront(rest_.find('%'));
      if (rest_.empty()) break;
      const std::string_view start = rest_;
      rest_.remove_prefix(1);
      if (!convert()) output_ += start.substr(0, start.size() - rest_.size());
    }
    return used_;
  }

 private:
  std::string_view takeFront(size_t count) {
    const std::string_view front = rest_.substr(0, count);
    rest_.remove_prefix(front.size());
    return front;
  }

  std::string_view takeAnyOf(std::string_view characters) {
    return takeFront(rest_.find_first_not_of(characters));
  }

  /// Arguments are packed, each aligned to its size.
  uint64_t nextArgument(unsigned size) {
    if (!hasArguments_) return 0;
    ++used_;
    next_ = (next_ + size - 1) / size * size + size;
    return memory_.read(next_ - size, size);
  }

  int takeNumber() {
    if (rest_.starts_with('*')) {
      rest_.remove_prefix(1);
      return std::clamp(static_cast<int>(nextArgument(4)), -kMaxWidth, kMaxWidth);
    }
    const std::string_view digits = takeAnyOf("0123456789");
    return digits.empty() ? 0 : std::min(parseInteger<int>(digits).value_or(kMaxWidth), kMaxWidth);
  }

  template <typename T>
  void append(const std::string& conversion, T value) {
    const std::string format = "%" + flags_ + "*.*" + conversion;
    const size_t start = output_.size();
    const int length = std::snprintf(nullptr, 0, format.c_str(), width_, precision_, value);
    output_.resize(start + std::max(length, 0));
    std::snprintf(output_.data() + start, length + 1, format.c_str(), width_, precision_, value);
  }

  bool convert() {
    flags_ = takeAnyOf("-+ #0");
    width_ = takeNumber();
    precision_ = takeAnyOf(".").empty() ? -1 : takeNumber();
    const std::string_view length = takeAnyOf("hlLjzt");
    const std::string letter(takeFront(1));
    if (letter.empty()) return false;
    if (letter == "%") {
      output_ += '%';
    } else if (contains("diouxX", letter)) {
      if (length.empty() || length[0] == 'h') {
        append(std::string(length.substr(0, length == "hh" ? 2 : 1)) + letter,
               static_cast<int>(nextArgument(4)));
      } else {
        append("l" + letter, nextArgument(8));
      }
    } else if (contains("eEfFgGaA", letter)) {
      append(letter, std::bit_cast<double>(nextArgument(8)));
    } else if (letter == "c") {
      append(letter, static_cast<int>(nextArgument(4)));
    } else if (letter == "p") {
      append(letter, reinterpret_cast<void*>(nextArgument(8)));
    } else if (letter == "s") {
      append(letter, stringAt(nextArgument(8)).c_str());
    } else {
      return false;
    }
    return true;
  }

  std::string stringAt(uint64_t address) const {
    if (address == 0) return "(null)";
    return precision_ < 0 ? memory_.readString(address) : memory_.readString(address, precision_);
  }

  const PrintfMemory& memory_;
  uint64_t next_;
  bool hasArguments_;
  std::string& output_;
  std::string_view rest_;
  int used_ = 0;
  std::string flags_;
  int width_ = 0;
  int precision_ = -1;
};

}  // namespace

std::string PrintfMemory::readString(uint64_t address, size_t limit) const {
  std::string text;
  while (text.size() < limit) {
    const auto character = static_cast<char>(read(address++, 1));
    if (character == '\0') break;
    text += character;
  }
  return text;
}

int formatPrintf(const PrintfMemory& memory, uint64_t format, uint64_t arguments,
                 std::string& output) {
  if (format == 0) return -1;
  return Formatter(memory, arguments, output).format(memory.readString(format));
}

}  // namespace warpstep::vgpu
