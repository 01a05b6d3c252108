#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/files.h"
#include "base/source_map.h"
#include "captures/capture.h"
#include "run/reports.h"
#include "vgpu/launch/launch.h"
#include "vgpu/program/program.h"

namespace warpstep::captures {

/// A virtual GPU with a captured launch's code and memory, ready to run it once.
class Replay {
 public:
  /// Throws Error if the capture does not fit together, or does not fit this machine.
  explicit Replay(Capture capture);

  const vgpu::Program& program() const { return *program_; }
  /// Its `print` is the caller's to set.
  const vgpu::LaunchRequest& request() const { return request_; }

  /// After the launch: a sentence on how its results compare with the original's.
  std::string verdict(bool hasFaulted) const;

 private:
  void restoreMemory();
  void restoreVariable(const SavedMemory& saved, const std::byte* content);
  const ptx::Variable* variableOf(const SavedMemory& saved) const;

  Capture capture_;
  std::vector<std::shared_ptr<std::byte>> contents_;  ///< One for each of `capture_.memory`.
  vgpu::DeviceMemory memory_;
  std::unique_ptr<vgpu::Program> program_;
  vgpu::LaunchRequest request_;
};

/// "launch 1 of add, captured on the NVIDIA H100"
std::string titleOf(const Capture& capture);

/// From the folders that the PTX names to ones that have its sources: the user's own if those are
/// as they were, else copies that it makes in the cache.
SourceMap placeSources(const Capture& capture);

/// The same, for findings.
run::SourceMapper sourceMapperFor(const Capture& capture);

}  // namespace warpstep::captures
