#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "ptx/module.h"

namespace warpstep::vgpu {

class CodeCache;
class Program;

/// Where a parameter lies in a launch's argument bytes.
struct ParameterSlot {
  uint32_t offset = 0;
  uint32_t size = 0;
};

/// Where a variable lies in the shared window.
struct SharedSlot {
  const ptx::Variable* variable = nullptr;
  uint32_t offset = 0;
};

/// A kernel that is ready to launch. It belongs to its Program.
class Kernel {
 public:
  Kernel(const Program& program, const ptx::Function& function);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  const Program& program() const { return program_; }
  /// Has the name, the launch bounds and the module.
  const ptx::Function& function() const { return function_; }

  const std::vector<ParameterSlot>& parameters() const { return parameters_; }
  uint32_t argumentBytes() const { return argumentBytes_; }

  /// Of the kernel and all that it can call.
  uint32_t staticSharedBytes() const { return staticSharedBytes_; }
  /// The static variables, by offset.
  const std::vector<SharedSlot>& sharedSlots() const { return sharedSlots_; }
  uint32_t dynamicSharedOffset() const { return dynamicSharedOffset_; }
  /// Nothing for a static variable that this kernel cannot reach.
  std::optional<uint32_t> sharedOffsetOf(const ptx::Variable& variable) const;

  /// Of the kernel's own frame.
  uint32_t localBytes() const { return localBytes_; }

  /// The decoded functions, for the interpreter.
  CodeCache& code() const { return *code_; }

 private:
  void layOutParameters();
  void layOutSharedMemory();

  const Program& program_;
  const ptx::Function& function_;
  std::vector<ParameterSlot> parameters_;
  std::vector<SharedSlot> sharedSlots_;
  uint32_t argumentBytes_ = 0;
  uint32_t staticSharedBytes_ = 0;
  uint32_t dynamicSharedOffset_ = 0;
  uint32_t localBytes_ = 0;
  std::unique_ptr<CodeCache> code_;
};

}  // namespace warpstep::vgpu
