#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <future>
#include <thread>

#include "base/error.h"
#include "base/mailbox.h"
#include "base/text.h"

namespace warpstep {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

std::vector<std::string> environmentWith(const Environment& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : changes) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> pointersTo(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Everything that the child needs, made before the fork, since it may not allocate after it.
struct ChildPlan {
  const char* program;
  char** arguments;
  char** environment;
  const char* folder;
  std::vector<int> descriptors;
  bool ownSession;
  pid_t parent;
  int failurePipe;
};

[[noreturn]] void becomeChild(ChildPlan& plan) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != plan.parent) ::_exit(127);
  if (plan.ownSession) ::setsid();
  ::signal(SIGPIPE, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);

  // Move every source above the targets first, so that no dup2 overwrites one still needed.
  const int count = static_cast<int>(plan.descriptors.size());
  const int failurePipe = ::fcntl(plan.failurePipe, F_DUPFD_CLOEXEC, count);
  for (int& fd : plan.descriptors) {
    fd = ::fcntl(fd >= 0 ? fd : ::open("/dev/null", O_RDWR | O_CLOEXEC), F_DUPFD_CLOEXEC, count);
  }
  for (int target = 0; target < count; ++target) ::dup2(plan.descriptors[target], target);

  if (*plan.folder == '\0' || ::chdir(plan.folder) == 0) {
    ::execve(plan.program, plan.arguments, plan.environment);
  }
  const int cause = errno;
  writeAll(failurePipe, {reinterpret_cast<const char*>(&cause), sizeof cause});
  ::_exit(127);
}

/// The kernel sends the parent-death signal when the forking *thread* ends, so all children come
/// from one thread that lasts as long as warpstep.
pid_t forkFromLastingThread(ChildPlan& plan) {
  using Task = std::packaged_task<pid_t()>;
  static auto* const tasks = [] {
    auto* mailbox = new Mailbox<Task>;
    std::thread([mailbox] {
      while (true) mailbox->take()();
    }).detach();
    return mailbox;
  }();
  Task task([&plan] {
    const pid_t pid = ::fork();
    if (pid == 0) becomeChild(plan);
    if (pid < 0) throw systemError("cannot start a process");
    return pid;
  });
  std::future<pid_t> pid = task.get_future();
  tasks->put(std::move(task));
  return pid.get();
}

UniqueFd fileInMemory(std::string_view content) {
  UniqueFd file(::memfd_create("input", MFD_CLOEXEC));
  if (!file || !writeAll(file.get(), content)) throw systemError("cannot prepare a child's input");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

}  // namespace

Process::Process(const Command& command, const SpawnOptions& options)
    : ownSession_(options.ownSession) {
  const std::string& name = command.arguments.at(0);
  const std::optional<fs::path> program = contains(name, "/") ? name : findProgram(name);
  if (!program) throw Error("cannot find " + name, "Install it, or add its folder to PATH.");

  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> environment = environmentWith(command.environment);
  std::vector<char*> argumentPointers = pointersTo(arguments);
  std::vector<char*> environmentPointers = pointersTo(environment);
  Pipe failure = makePipe();
  ChildPlan plan{program->c_str(),
                 argumentPointers.data(),
                 environmentPointers.data(),
                 command.folder.c_str(),
                 options.descriptors,
                 options.ownSession,
                 ::getpid(),
                 failure.writer.get()};
  pid_ = forkFromLastingThread(plan);

  failure.writer.reset();
  std::string cause;
  if (!readSome(failure.reader.get(), cause)) return;
  wait();
  std::memcpy(&errno, cause.data(), sizeof errno);
  throw systemError("cannot start " + name +
                    (command.folder.empty() ? "" : " in " + command.folder.string()));
}

Process::~Process() {
  if (termination_) return;
  signal(SIGKILL);
  wait();
}

void Process::signal(int number) const {
  ::kill(ownSession_ ? -pid_ : pid_, number);
}

std::optional<Termination> Process::collect(int flags) {
  if (termination_) return termination_;
  int status = 0;
  pid_t ended = 0;
  do {
    ended = ::waitpid(pid_, &status, flags);
  } while (ended < 0 && errno == EINTR);
  if (ended == 0) return std::nullopt;
  termination_ = WIFSIGNALED(status) ? Termination{.signal = WTERMSIG(status)}
                                     : Termination{.exitCode = WEXITSTATUS(status)};
  return termination_;
}

Termination Process::wait() {
  return *collect(0);
}

std::optional<Termination> Process::waitFor(milliseconds limit) {
  const Clock::time_point deadline = Clock::now() + limit;
  while (!collect(WNOHANG) && Clock::now() < deadline) std::this_thread::sleep_for(milliseconds(1));
  return termination_;
}

Captured capture(const Command& command, const CaptureOptions& options) {
  const UniqueFd input = fileInMemory(options.input);
  Pipe output = makePipe();
  Pipe errors = makePipe();
  const int errorTarget = (options.mergeErrors ? output : errors).writer.get();
  Process child(command, {.descriptors = {input.get(), output.writer.get(), errorTarget}});
  output.writer.reset();
  errors.writer.reset();

  Captured captured;
  const Clock::time_point start = Clock::now();
  std::array<pollfd, 2> streams{{{output.reader.get(), POLLIN}, {errors.reader.get(), POLLIN}}};
  while (streams[0].fd >= 0 || streams[1].fd >= 0) {
    if (options.cancel.stop_requested()) {
      // Asked first, compilers and make remove their half-written files.
      child.signal(SIGTERM);
      child.waitFor(milliseconds(500));
      child.signal(SIGKILL);
      throw interruptedError();
    }
    if (options.limit && Clock::now() - start > *options.limit) {
      throw Error(command.arguments[0] + " did not finish in time. It printed:\n" +
                  captured.output + captured.errors);
    }
    const int ready = ::poll(streams.data(), streams.size(), 50);
    // A daemon that the child started may hold the pipes open for ever.
    if (ready == 0 && child.waitFor(milliseconds(0)) &&
        ::poll(streams.data(), streams.size(), 0) == 0) {
      break;
    }
    if (ready <= 0) continue;
    const size_t seen = captured.output.size();
    if (streams[0].revents != 0 && !readSome(streams[0].fd, captured.output)) streams[0].fd = -1;
    if (streams[1].revents != 0 && !readSome(streams[1].fd, captured.errors)) streams[1].fd = -1;
    if (options.onOutput && captured.output.size() > seen) {
      options.onOutput(std::string_view(captured.output).substr(seen));
    }
  }
  captured.termination = child.wait();
  return captured;
}

std::optional<fs::path> findProgram(const std::string& name) {
  const auto isProgram = [](const fs::path& file) {
    std::error_code ignored;
    return fs::is_regular_file(file, ignored) && ::access(file.c_str(), X_OK) == 0;
  };
  if (contains(name, "/"))
    return isProgram(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder : split(folders != nullptr ? folders : "/usr/bin:/bin", ':')) {
    const fs::path candidate = fs::path(folder) / name;
    if (!folder.empty() && isProgram(candidate)) return fs::absolute(candidate);
  }
  return std::nullopt;
}

}  // namespace warpstep
