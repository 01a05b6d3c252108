#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace warpstep::vgpu {

/// Atomic additions whose results no thread looks at, as in a histogram. A core adds them up by
/// itself, so that cores do not fight over the counters' cache lines.
class DeferredSums {
 public:
  /// Call it before the first `add`; most launches never need the table.
  void prepare() { entries_.resize(kEntries); }

  void add(uint32_t* counter, uint32_t value) {
    Entry& entry = entries_[reinterpret_cast<uintptr_t>(counter) / sizeof *counter % kEntries];
    if (entry.counter != counter) {
      if (entry.counter == nullptr) used_.push_back(&entry);
      publish(entry);
      entry.counter = counter;
    }
    entry.sum += value;
  }

  void publish() {
    for (Entry* entry : used_) publish(*entry);
    used_.clear();
  }

 private:
  static constexpr size_t kEntries = 4096;

  struct Entry {
    uint32_t* counter = nullptr;
    uint32_t sum = 0;
  };

  static void publish(Entry& entry) {
    if (entry.sum != 0) std::atomic_ref(*entry.counter).fetch_add(entry.sum);
    entry = {};
  }

  std::vector<Entry> entries_;
  std::vector<Entry*> used_;
};

}  // namespace warpstep::vgpu
