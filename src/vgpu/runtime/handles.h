#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "vgpu/runtime/cuda_error.h"

namespace warpstep::vgpu::runtime {

/// Looks like a pointer to the program, and is never given out twice.
uint64_t newHandle();

/// The objects of one kind that the program knows by opaque handles.
template <typename Object>
class HandleTable {
 public:
  /// `kind` is for messages: "stream".
  explicit HandleTable(const char* kind, CudaError ifUnknown = CudaError::InvalidResourceHandle)
      : kind_(kind), ifUnknown_(ifUnknown) {}

  uint64_t add(std::shared_ptr<Object> object) {
    return objects_.emplace(newHandle(), std::move(object)).first->first;
  }

  std::shared_ptr<Object> at(uint64_t handle) const {
    const auto found = objects_.find(handle);
    if (found != objects_.end()) return found->second;
    throw CallFailure{ifUnknown_,
                      std::string("the ") + kind_ + " was never created, or has been destroyed"};
  }

  std::shared_ptr<Object> remove(uint64_t handle) {
    std::shared_ptr<Object> object = at(handle);
    objects_.erase(handle);
    return object;
  }

  const std::map<uint64_t, std::shared_ptr<Object>>& all() const { return objects_; }

 private:
  const char* kind_;
  CudaError ifUnknown_;
  std::map<uint64_t, std::shared_ptr<Object>> objects_;
};

}  // namespace warpstep::vgpu::runtime
