#include "vgpu/runtime/server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <atomic>
#include <list>
#include <thread>

#include "base/files.h"
#include "vgpu/runtime/dispatch.h"

namespace warpstep::vgpu {

using runtime::Channel;
using runtime::Inheritance;
using runtime::Session;

namespace {

/// Children that have not called yet. Most never do, since they go on to `exec`.
constexpr size_t kMaxInheritances = 256;

/// In the abstract namespace, where nothing is left behind however warpstep ends.
UniqueFd listenAt(const std::string& name) {
  UniqueFd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(&address.sun_path[1], name.size());
  const socklen_t size = offsetof(sockaddr_un, sun_path) + 1 + name.size();
  if (!socket || ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    throw systemError("cannot make a socket for the virtual GPU");
  }
  return socket;
}

std::string uniqueSocketName() {
  uint64_t random = 0;
  if (::getrandom(&random, sizeof random, 0) < 0) throw systemError("cannot get a random number");
  return fmt::format("warpstep-{}-{:016x}", ::getpid(), random);
}

/// An abstract socket has no permissions of its own, so other users are turned away here.
std::optional<pid_t> ownProcessAt(const UniqueFd& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer.uid == ::geteuid() ? std::optional(peer.pid) : std::nullopt;
}

void prepend(Environment& environment, const std::string& name, const std::string& item) {
  const char* inherited = std::getenv(name.c_str());
  const auto given = environment.find(name);
  const std::string rest = given != environment.end() ? given->second.value_or("")
                           : inherited != nullptr     ? inherited
                                                      : "";
  environment[name] = rest.empty() ? item : item + ":" + rest;
}

}  // namespace

/// Serves each connection on a thread of its own.
class Server::Listener {
 public:
  explicit Listener(ServerOptions options) : options_(std::move(options)) {
    // LD_PRELOAD cannot quote its separators, and the loader expands a dollar sign.
    if (shimPath_.find_first_of(" :$") != std::string::npos) {
      shimFile_ = UniqueFd(::open(shimPath_.c_str(), O_RDONLY | O_CLOEXEC));
      if (!shimFile_) throw systemError("cannot read " + shimPath_);
      shimPath_ = fmt::format("/proc/{}/fd/{}", ::getpid(), shimFile_.get());
    }
    acceptor_ = std::jthread([this] { acceptAll(); });
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  void close() {
    ::shutdown(socket_.get(), SHUT_RDWR);
    acceptor_ = {};
    for (const Connection& connection : connections_) connection.channel.close();
    connections_.clear();
  }

  const std::string& socketName() const { return socketName_; }
  const std::string& shimPath() const { return shimPath_; }

  std::shared_ptr<Session> sessionOf(pid_t process) const {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<Session> newest;
    for (const auto& [number, session] : sessions_) {
      if (process == 0 || session->process == process) newest = session;
    }
    return newest;
  }

 private:
  struct Connection {
    Connection(UniqueFd socket, pid_t process) : channel(std::move(socket), process) {}

    Channel channel;
    std::atomic<bool> isOver = false;
    std::jthread thread;
  };

  void acceptAll() {
    while (true) {
      UniqueFd socket(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!socket && (errno == EINTR || errno == ECONNABORTED)) continue;
      if (!socket) break;
      connections_.remove_if([](const Connection& connection) { return connection.isOver.load(); });
      const std::optional<pid_t> process = ownProcessAt(socket);
      if (!process) continue;
      Connection& connection = connections_.emplace_back(std::move(socket), *process);
      connection.thread = std::jthread([this, &connection] {
        serve(connection.channel);
        connection.isOver = true;
      });
    }
    if (errno == EINVAL) return;
    refuse(systemError("the virtual GPU cannot take another connection"));
    for (const Connection& connection : connections_) connection.channel.close();
  }

  void refuse(const Error& error) const {
    if (options_.onRefusal) options_.onRefusal(error, 0, {});
  }

  void serve(Channel& channel) {
    try {
      while (true) handle(channel, channel.nextRequest());
    } catch (const runtime::ProcessGone&) {
      channel.close();
    } catch (const std::exception& error) {
      refuse(Error(warpstep::describe(error)));
      channel.close();
    }
  }

  void handle(Channel& channel, const shim::Request& request) {
    const std::string_view name = request.name.data();
    if (name == shim::kOpenCall) {
      hostSession(channel, request.registers[0]);
    } else if (name == shim::kForkCall) {
      channel.post(Channel::Kind::Return, {bequeath(*sessionNumbered(request.session))});
    } else {
      runtime::dispatch(*sessionNumbered(request.session), channel, request);
    }
  }

  std::shared_ptr<Session> sessionNumbered(uint64_t number) const {
    const std::lock_guard lock(mutex_);
    const auto found = sessions_.find(number);
    if (found == sessions_.end()) throw runtime::ProcessGone();
    return found->second;
  }

  uint64_t bequeath(Session& parent) {
    const std::scoped_lock lock(parent.mutex, mutex_);
    const bool isUsed = parent.isInitialised || parent.isForkedAfterUse;
    if (inheritances_.size() == kMaxInheritances) inheritances_.erase(inheritances_.begin());
    inheritances_.emplace(++lastNumber_,
                          Inheritance{isUsed ? runtime::Registry(0) : parent.registry, isUsed});
    return lastNumber_;
  }

  /// Lasts as long as the process does.
  void hostSession(Channel& lifeline, uint64_t token) {
    std::unique_lock lock(mutex_);
    const auto inherited = inheritances_.find(token);
    const auto session = std::make_shared<Session>(
        options_, lifeline.process(),
        inherited != inheritances_.end() ? inherited->second
                                         : Inheritance{runtime::Registry(options_.architecture)});
    const uint64_t number = ++lastNumber_;
    sessions_[number] = session;
    lock.unlock();

    if (options_.onCrash) lifeline.post(Channel::Kind::CatchCrashes);
    lifeline.post(Channel::Kind::Return, {number});
    lifeline.awaitEnd();

    session->device.queue().cancel();
    runtime::reportLeftovers(*session);
    lock.lock();
    sessions_.erase(number);
    lock.unlock();
  }

  const ServerOptions options_;
  std::string shimPath_ = shippedFile("libwarpstep-shim.so");
  UniqueFd shimFile_;
  const std::string socketName_ = uniqueSocketName();
  UniqueFd socket_ = listenAt(socketName_);

  mutable std::mutex mutex_;
  std::map<uint64_t, std::shared_ptr<Session>> sessions_;
  std::map<uint64_t, Inheritance> inheritances_;
  uint64_t lastNumber_ = 0;

  std::list<Connection> connections_;  ///< The acceptor's, until it has ended.
  std::jthread acceptor_;
};

Server::Server(ServerOptions options) : listener_(std::make_unique<Listener>(std::move(options))) {}

// Callbacks may use the server until they have returned.
Server::~Server() {
  listener_->close();
}

Environment Server::environment(Environment given) const {
  prepend(given, "LD_PRELOAD", listener_->shimPath());
  // AddressSanitizer objects to any library that is loaded before it.
  prepend(given, "ASAN_OPTIONS", "verify_asan_link_order=0");
  given[shim::kSocketVariable] = listener_->socketName();
  return given;
}

std::shared_ptr<DeviceMemory> Server::memory(pid_t process) const {
  const std::shared_ptr<Session> session = listener_->sessionOf(process);
  return session ? session->device.memory() : nullptr;
}

std::optional<DeviceAddress> Server::explainAddress(uint64_t address, pid_t process) const {
  const std::shared_ptr<Session> session = listener_->sessionOf(process);
  return session ? session->device.explain(address) : std::nullopt;
}

}  // namespace warpstep::vgpu
