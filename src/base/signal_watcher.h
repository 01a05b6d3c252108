#pragma once

#include <csignal>
#include <functional>
#include <initializer_list>
#include <map>
#include <thread>

#include "base/unique_fd.h"

namespace warpstep {

/// While it lives, the given signals call `handler` on an ordinary thread, where any code may
/// run. Watchers nest: the newest one for a signal gets it.
class SignalWatcher {
 public:
  SignalWatcher(std::initializer_list<int> signals, std::function<void(int)> handler);
  SignalWatcher(const SignalWatcher&) = delete;
  SignalWatcher& operator=(const SignalWatcher&) = delete;
  ~SignalWatcher();

 private:
  struct Previous {
    struct sigaction action;
    int pipe;
  };

  Pipe pipe_;
  std::map<int, Previous> previous_;
  std::jthread thread_;
};

}  // namespace warpstep
