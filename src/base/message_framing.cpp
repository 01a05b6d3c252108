#include "base/message_framing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"

namespace warpstep {
namespace {

constexpr std::string_view kLengthField = "Content-Length:";

Error headerError(const std::string& fault) {
  return Error("a message's header " + fault,
               "Start each message with `Content-Length: N` and an empty line.");
}

size_t contentLength(std::string_view value) {
  const std::optional<size_t> length = parseInteger<size_t>(trim(value));
  if (!length) throw headerError("has a Content-Length that is not a number of bytes");
  if (*length > MessageSplitter::kMaxContentBytes) {
    throw Error(fmt::format("a message of {} bytes is past the limit of {}", *length,
                            MessageSplitter::kMaxContentBytes));
  }
  return *length;
}

bool isLengthField(std::string_view line) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  return std::ranges::equal(line.substr(0, kLengthField.size()), kLengthField, {}, lower, lower);
}

}  // namespace

std::string frameMessage(std::string_view content) {
  return fmt::format("{} {}\r\n\r\n{}", kLengthField, content.size(), content);
}

void MessageSplitter::append(std::string_view bytes) {
  buffer_.erase(0, consumed_);
  consumed_ = 0;
  buffer_ += bytes;
}

std::optional<std::string> MessageSplitter::next() {
  const std::string_view pending = std::string_view(buffer_).substr(consumed_);
  const std::string_view header = pending.substr(0, kMaxHeaderBytes);
  std::optional<size_t> length;
  bool hasFields = false;
  size_t start = 0;
  for (size_t end = header.find('\n'); end != std::string_view::npos;
       end = header.find('\n', start)) {
    const std::string_view line = trim(header.substr(start, end - start));
    start = end + 1;
    if (!line.empty()) {
      hasFields = true;
      if (isLengthField(line)) length = contentLength(line.substr(kLengthField.size()));
    } else if (hasFields) {
      if (!length) throw headerError("has no Content-Length");
      if (pending.size() - start < *length) return std::nullopt;
      consumed_ += start + *length;
      return std::string(pending.substr(start, *length));
    }
  }
  if (header.size() == kMaxHeaderBytes) {
    throw headerError(fmt::format("is longer than {} bytes", kMaxHeaderBytes));
  }
  return std::nullopt;
}

}  // namespace warpstep
