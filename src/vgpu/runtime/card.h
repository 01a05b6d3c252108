#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace warpstep::vgpu::runtime {

/// The card that the virtual GPU presents: a small one with its architecture's real limits.
struct Card {
  static constexpr uint32_t kMultiprocessors = 16;
  static constexpr uint32_t kMaxThreadsPerBlock = 1024;
  static constexpr uint32_t kMaxBlockDepth = 64;
  static constexpr uint32_t kMaxGridWidth = 0x7fff'ffff;
  static constexpr uint32_t kMaxGridHeight = 65535;
  /// What a block gets without asking for more through cudaFuncSetAttribute.
  static constexpr uint32_t kSharedPerBlock = 48 << 10;
  static constexpr uint32_t kRegistersPerMultiprocessor = 65536;
  /// PTX has no register allocation. This many never limit a launch.
  static constexpr uint32_t kRegistersPerThread = 32;
  static constexpr uint32_t kPitchAlignment = 512;
  static constexpr int kHighestStreamPriority = -5;

  int architecture = 0;
  uint32_t threadsPerMultiprocessor = 0;
  uint32_t blocksPerMultiprocessor = 0;
  uint32_t sharedPerMultiprocessor = 0;

  /// An architecture that is not known gets the limits of the last one before it.
  static Card of(int architecture);

  uint32_t reservedSharedPerBlock() const { return architecture >= 80 ? 1024 : 0; }
  uint32_t maxSharedPerBlock() const { return sharedPerMultiprocessor - reservedSharedPerBlock(); }
  /// How many such blocks one multiprocessor holds.
  uint32_t residentBlocks(uint64_t threads, uint64_t sharedBytes) const;

  /// By `cudaDeviceAttr`; nothing for a number that is none.
  std::optional<int> attribute(int number) const;
  /// `cudaDeviceProp` as that major version of the runtime lays it out.
  std::vector<std::byte> properties(int cudaMajor, uint64_t memoryBytes) const;
};

}  // namespace warpstep::vgpu::runtime
