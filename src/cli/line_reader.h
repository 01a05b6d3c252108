#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/unique_fd.h"

namespace warpstep::cli {

/// Reads commands from standard input: on a terminal with editing, history and completion. It never
/// reads past a line's end, since what follows may be the debugged program's input.
class LineReader {
 public:
  using Completer = std::function<std::vector<std::string>(std::string_view)>;

  LineReader(std::string prompt, fs::path historyFile, Completer complete);
  ~LineReader();

  bool isInteractive() const { return editor_ != nullptr; }

  /// Nothing at the end of input. After `cancel` the line so far is dropped and another is read.
  std::optional<std::string> read();

  // Any thread may call these.
  void cancel();
  /// Ends the input.
  void close();

 private:
  class Editor;
  enum class Input { Byte, Cancelled, Ended };

  Input readByte(char& byte);
  std::optional<std::string> readPlainLine();

  std::string prompt_;
  Pipe wakeUp_;
  std::unique_ptr<Editor> editor_;
};

}  // namespace warpstep::cli
