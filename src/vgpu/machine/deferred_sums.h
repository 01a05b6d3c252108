#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace warpstep::vgpu {

/// Atomic additions to one array of words whose results no thread looks at, as in a histogram.
/// A core adds them up by itself, so that cores do not fight over the array's cache lines.
class DeferredSums {
 public:
  /// Cores seldom meet in a larger array.
  static constexpr uint64_t kMaxBytes = uint64_t{1} << 20;

  /// Nothing may be pending.
  void aimAt(uint32_t* words, size_t count) {
    words_ = words;
    if (sums_.size() < count) sums_.resize(count);
  }

  void add(uint32_t index, uint32_t value) {
    if (sums_[index] == 0 && value != 0) pending_.push_back(index);
    sums_[index] += value;
  }

  /// Sums that keep returning to zero would otherwise grow the list without end.
  bool isFull() const { return pending_.size() > sums_.size(); }

  void publish() {
    for (const uint32_t index : pending_) {
      std::atomic_ref(words_[index]).fetch_add(sums_[index]);
      sums_[index] = 0;
    }
    pending_.clear();
  }

 private:
  uint32_t* words_ = nullptr;
  std::vector<uint32_t> sums_;
  std::vector<uint32_t> pending_;
};

}  // namespace warpstep::vgpu
