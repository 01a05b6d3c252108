#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "base/unique_fd.h"

namespace warpstep::vgpu::runtime {

/// Pinned and managed memory: one sparse file that both the program and warpstep map. Only pages in
/// use cost memory. Any thread may use it.
class SharedArena : public std::enable_shared_from_this<SharedArena> {
 public:
  struct Piece {
    uint64_t offset = 0;  ///< Into the file.
    std::byte* bytes = nullptr;
    std::shared_ptr<void> owner;  ///< Dropping it gives the piece back.
  };

  /// Throws Error if the system grants no such file.
  SharedArena(uint64_t size, uint64_t capacity);
  SharedArena(const SharedArena&) = delete;
  SharedArena& operator=(const SharedArena&) = delete;
  ~SharedArena();

  int file() const { return file_.get(); }

  /// Nothing if more than the capacity would be in use.
  std::optional<Piece> allocate(uint64_t size);

 private:
  std::optional<uint64_t> findRoom(uint64_t from, uint64_t size) const;
  void release(uint64_t offset);

  UniqueFd file_;
  uint64_t size_;
  uint64_t capacity_;
  std::byte* bytes_ = nullptr;

  std::mutex mutex_;
  std::map<uint64_t, uint64_t> sizes_;  ///< Of the live pieces, by offset.
  uint64_t next_ = 0;
  uint64_t inUse_ = 0;
};

}  // namespace warpstep::vgpu::runtime
