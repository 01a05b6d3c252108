#pragma once

#include <string>
#include <string_view>

#include "dap/client.h"

namespace warpstep::dap {

/// Long work, shown with a Cancel button for as long as this object lives. A client that shows no
/// progress sees nothing of it.
class Progress {
 public:
  Progress(Client& client, std::string_view title);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(std::string_view message);

 private:
  Client& client_;
  std::string id_;
};

}  // namespace warpstep::dap
