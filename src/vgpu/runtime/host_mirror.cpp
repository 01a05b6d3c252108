#include "vgpu/runtime/host_mirror.h"

#include <algorithm>
#include <cstring>

namespace warpstep::vgpu::runtime {

void HostMirror::reconcile(Channel& host) {
  constexpr size_t kChunk = size_t{64} << 10;
  std::vector<std::byte> hosts;
  for (size_t start = 0; start < copy_.size(); start += kChunk) {
    hosts.resize(std::min(kChunk, copy_.size() - start));
    host.read(hostAddress_ + start, hosts);
    std::byte* agreed = &agreed_[start];
    std::byte* devices = &copy_[start];
    const bool deviceChanged = std::memcmp(devices, agreed, hosts.size()) != 0;
    if (!deviceChanged && std::memcmp(hosts.data(), agreed, hosts.size()) == 0) continue;
    for (size_t at = 0; at < hosts.size(); ++at) {
      if (hosts[at] != agreed[at]) devices[at] = hosts[at];
      agreed[at] = hosts[at] = devices[at];
    }
    if (deviceChanged) host.write(hostAddress_ + start, hosts);
  }
}

}  // namespace warpstep::vgpu::runtime
