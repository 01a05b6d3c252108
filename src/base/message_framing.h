#pragma once

// The envelope that the Debug Adapter Protocol and the Language Server Protocol share:
// "Content-Length: N", an empty line, and N bytes.

#include <optional>
#include <string>
#include <string_view>

namespace warpstep {

std::string frameMessage(std::string_view content);

/// Cuts a stream into messages, however its bytes arrive.
class MessageSplitter {
 public:
  static constexpr size_t kMaxHeaderBytes = size_t{8} << 10;
  static constexpr size_t kMaxContentBytes = size_t{64} << 20;

  void append(std::string_view bytes);

  /// The next message's content; nothing until all of it has come. Throws Error for a header that
  /// is wrong or past a limit, after which the start of the next message cannot be known.
  std::optional<std::string> next();

 private:
  std::string buffer_;
  size_t consumed_ = 0;
};

}  // namespace warpstep
