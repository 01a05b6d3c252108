#pragma once

#include "debug/expression/context.h"
#include "debug/virtual/frame_names.h"
#include "vgpu/launch/thread_view.h"

namespace warpstep::debug {

/// Lets expressions read one frame of one thread. It is cheap to make.
class FrameMachine : public expression::Machine {
 public:
  FrameMachine(const FrameNames& names, vgpu::ThreadView thread, size_t level)
      : names_(names), thread_(thread), level_(level) {}

  expression::Storage locate(size_t handle) const override;
  void assign(size_t handle, uint64_t bits) const override;
  bool read(uint64_t address, std::span<std::byte> into) const override;
  bool write(uint64_t address, std::span<const std::byte> bytes) const override;

 private:
  struct Choice {
    const Home* home = nullptr;
    expression::Storage storage;
  };

  Choice choose(const Binding& binding) const;
  std::optional<expression::Storage> storageAt(const Home& home, size_t level) const;

  const FrameNames& names_;
  vgpu::ThreadView thread_;
  size_t level_;
};

}  // namespace warpstep::debug
