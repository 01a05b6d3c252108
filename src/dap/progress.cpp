#include "dap/progress.h"

#include <atomic>

namespace warpstep::dap {

Progress::Progress(Client& client, std::string_view title) : client_(client) {
  static std::atomic<int> count;
  id_ = "warpstep-" + std::to_string(++count);
  if (!client_.traits.showsProgress) return;
  client_.event("progressStart", {{"progressId", id_}, {"title", title}, {"cancellable", true}});
}

Progress::~Progress() {
  if (client_.traits.showsProgress) client_.event("progressEnd", {{"progressId", id_}});
}

void Progress::update(std::string_view message) {
  if (!client_.traits.showsProgress) return;
  client_.event("progressUpdate", {{"progressId", id_}, {"message", message}});
}

}  // namespace warpstep::dap
