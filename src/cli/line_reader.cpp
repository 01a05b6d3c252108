#include "cli/line_reader.h"

#include <fmt/core.h>
#include <histedit.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cwchar>

#include "base/text.h"

namespace warpstep::cli {
namespace {

constexpr int kHistoryLines = 1000;
constexpr size_t kMaxLineBytes = 1 << 20;
constexpr char kCancel = 'c';
constexpr char kClose = 'x';

}  // namespace

/// libedit, fed through `readByte` so that a signal can end its wait.
class LineReader::Editor {
 public:
  Editor(LineReader& reader, fs::path historyFile, Completer complete)
      : reader_(reader), historyFile_(std::move(historyFile)), complete_(std::move(complete)) {
    std::setlocale(LC_CTYPE, "");
    line_ = el_init("warpstep", stdin, stdout, stderr);
    history(history_, &event_, H_SETSIZE, kHistoryLines);
    history(history_, &event_, H_SETUNIQUE, 1);
    history(history_, &event_, H_LOAD, historyFile_.c_str());
    el_set(line_, EL_CLIENTDATA, this);
    el_set(line_, EL_EDITOR, "emacs");
    el_set(line_, EL_HIST, history, history_);
    el_set(line_, EL_PROMPT, +[](EditLine* line) { return of(line).reader_.prompt_.c_str(); });
    el_set(
        line_, EL_GETCFN, +[](EditLine* line, wchar_t* c) { return of(line).readCharacter(*c); });
    el_set(
        line_, EL_ADDFN, "complete", "Complete a command",
        +[](EditLine* line, int) { return of(line).completeCommand(); });
    el_set(line_, EL_BIND, "^I", "complete", nullptr);
    el_set(line_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_set(line_, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
    el_set(line_, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
    el_source(line_, nullptr);
  }
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;

  ~Editor() {
    std::error_code ignored;
    fs::create_directories(historyFile_.parent_path(), ignored);
    history(history_, &event_, H_SAVE, historyFile_.c_str());
    el_end(line_);
    history_end(history_);
  }

  std::optional<std::string> read() {
    while (true) {
      lastInput_ = Input::Byte;
      int count = 0;
      el_resize(line_);
      const char* text = el_gets(line_, &count);
      if (text != nullptr && lastInput_ == Input::Byte) {
        std::string line(trim(text));
        if (!line.empty()) history(history_, &event_, H_ENTER, line.c_str());
        return line;
      }
      std::fputs("\n", stdout);
      if (lastInput_ != Input::Cancelled) return std::nullopt;
      el_reset(line_);
    }
  }

 private:
  static Editor& of(EditLine* line) {
    void* editor = nullptr;
    el_get(line, EL_CLIENTDATA, &editor);
    return *static_cast<Editor*>(editor);
  }

  int readCharacter(wchar_t& character) {
    std::mbstate_t state{};
    while (true) {
      char byte = 0;
      lastInput_ = reader_.readByte(byte);
      if (lastInput_ != Input::Byte) return 0;
      const size_t length = std::mbrtowc(&character, &byte, 1, &state);
      if (length <= 1) return 1;
      if (length == static_cast<size_t>(-1)) state = {};
    }
  }

  unsigned char completeCommand() {
    const LineInfo& line = *el_line(line_);
    const std::string typed(line.buffer, line.cursor);
    const std::vector<std::string> names = complete_(typed);
    if (names.empty()) return CC_REFRESH_BEEP;
    std::string common = names.front() + " ";
    for (const std::string& name : names) {
      common.erase(std::ranges::mismatch(common, name + " ").in1, common.end());
    }
    if (common.size() > typed.size()) {
      el_insertstr(line_, common.substr(typed.size()).c_str());
      return CC_REFRESH;
    }
    fmt::print("\n{}\n", join(names, "   "));
    return CC_REDISPLAY;
  }

  LineReader& reader_;
  fs::path historyFile_;
  Completer complete_;
  EditLine* line_ = nullptr;
  History* history_ = history_init();
  HistEvent event_{};
  Input lastInput_ = Input::Byte;
};

LineReader::LineReader(std::string prompt, fs::path historyFile, Completer complete)
    : prompt_(std::move(prompt)), wakeUp_(makePipe()) {
  if (::isatty(STDIN_FILENO) != 0 && ::isatty(STDOUT_FILENO) != 0) {
    editor_ = std::make_unique<Editor>(*this, std::move(historyFile), std::move(complete));
  }
}

LineReader::~LineReader() = default;

std::optional<std::string> LineReader::read() {
  return editor_ ? editor_->read() : readPlainLine();
}

void LineReader::cancel() {
  writeAll(wakeUp_.writer.get(), {&kCancel, 1});
}

void LineReader::close() {
  writeAll(wakeUp_.writer.get(), {&kClose, 1});
}

LineReader::Input LineReader::readByte(char& byte) {
  std::array<pollfd, 2> sources{{{wakeUp_.reader.get(), POLLIN}, {STDIN_FILENO, POLLIN}}};
  while (::poll(sources.data(), sources.size(), -1) < 0) {
    if (errno != EINTR) return Input::Ended;
  }
  if (sources[0].revents != 0) {
    return ::read(sources[0].fd, &byte, 1) == 1 && byte == kCancel ? Input::Cancelled
                                                                   : Input::Ended;
  }
  return ::read(STDIN_FILENO, &byte, 1) == 1 ? Input::Byte : Input::Ended;
}

std::optional<std::string> LineReader::readPlainLine() {
  std::string line;
  char byte = 0;
  Input input = Input::Byte;
  while ((input = readByte(byte)) == Input::Byte && byte != '\n' && line.size() < kMaxLineBytes) {
    line += byte;
  }
  if (input != Input::Byte && line.empty()) return std::nullopt;
  // No terminal has echoed it, and the output should read like a session.
  fmt::print("{}{}\n", prompt_, trim(line));
  return line;
}

}  // namespace warpstep::cli
