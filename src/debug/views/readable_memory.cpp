#include "debug/views/readable_memory.h"

#include <algorithm>

#include "base/error.h"

namespace warpstep::debug {

std::string readWhatIsReadable(const MemoryReader& read, uint64_t address, size_t size) {
  std::string bytes;
  const auto append = [&](size_t count) {
    try {
      const std::string more = read(address + bytes.size(), count);
      bytes += more;
      return more.size() == count;
    } catch (const Error&) {
      return false;
    }
  };
  // A single byte comes second, so that wholly unreadable memory costs two tries.
  if (size == 0 || append(size) || !append(1)) return bytes;
  for (size_t step = size / 2; step > 0 && bytes.size() < size;) {
    if (!append(std::min(step, size - bytes.size()))) step /= 2;
  }
  return bytes;
}

}  // namespace warpstep::debug
