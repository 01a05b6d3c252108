#include "vgpu/program/kernel.h"

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "vgpu/code/code.h"
#include "vgpu/memory/address_space.h"
#include "vgpu/program/program.h"

namespace warpstep::vgpu {
namespace {

/// Sizes are capped here, far above what a launch accepts, so that they fit their 32 bits.
constexpr uint64_t kAbsurdSize = uint64_t{1} << 30;

/// Null if it is malformed; a thread that calls the function learns why.
const ptx::Body* readableBody(const ptx::Function& function) {
  try {
    return &function.body();
  } catch (const Error&) {
    return nullptr;
  }
}

/// Finds the shared variables of all that a kernel can call.
class SharedVariableSearch {
 public:
  SharedVariableSearch(const Program& program, const ptx::Function& kernel) : program_(program) {
    pending_.push_back(&kernel);
    while (!pending_.empty()) {
      const ptx::Function& function = *pending_.back();
      pending_.pop_back();
      visit(function);
    }
  }

  const std::vector<const ptx::Variable*>& found() const { return found_; }

 private:
  void visit(const ptx::Function& function) {
    const ptx::Body* body = readableBody(function);
    if (body == nullptr) return;
    for (const ptx::Variable& variable : body->variables) note(variable);
    for (const ptx::Instruction& instruction : body->instructions) {
      for (const ptx::Operand& operand : instruction.operands) {
        const ptx::Operand& named =
            operand.kind == ptx::Operand::Kind::Address ? operand.parts[0] : operand;
        if (named.kind == ptx::Operand::Kind::Symbol) follow(named.name, function.module);
        if (named.kind == ptx::Operand::Kind::Register && instruction.opcode.starts_with("call")) {
          followPointersInVariables();
        }
      }
    }
  }

  void follow(std::string_view name, const ptx::Module* from) {
    if (const ptx::Function* function = program_.resolveFunction(name, from)) {
      if (!function->isKernel && seen_.insert(function).second) pending_.push_back(function);
    } else if (const ptx::Variable* variable = program_.resolveVariable(name, from)) {
      note(*variable);
    }
  }

  /// An indirect call may reach whatever a table of virtual functions or a variable points at.
  void followPointersInVariables() {
    if (!seen_.insert(&program_).second) return;
    for (const auto& module : program_.modules()) {
      for (const ptx::Variable& variable : module->variables()) {
        for (const ptx::Relocation& pointer : variable.relocations) {
          follow(pointer.symbol, module.get());
        }
      }
    }
  }

  void note(const ptx::Variable& variable) {
    if (variable.space == ptx::Space::Shared && seen_.insert(&variable).second) {
      found_.push_back(&variable);
    }
  }

  const Program& program_;
  std::vector<const ptx::Function*> pending_;
  std::unordered_set<const void*> seen_;
  std::vector<const ptx::Variable*> found_;
};

/// Moves `end` past the variable, and returns where that starts.
uint32_t place(const ptx::Variable& variable, uint32_t& end) {
  const uint64_t offset = alignUp(end, variable.alignment);
  end = std::min(offset + variable.size, kAbsurdSize);
  return offset;
}

}  // namespace

Kernel::Kernel(const Program& program, const ptx::Function& function)
    : program_(program), function_(function), code_(std::make_unique<CodeCache>(*this)) {
  layOutParameters();
  layOutSharedMemory();
  if (const ptx::Body* body = readableBody(function)) {
    for (const ptx::Variable& variable : body->variables) {
      if (variable.space == ptx::Space::Local) place(variable, localBytes_);
    }
  }
}

Kernel::~Kernel() = default;

void Kernel::layOutParameters() {
  for (const ptx::Variable& parameter : function_.parameters) {
    parameters_.push_back(
        {place(parameter, argumentBytes_), static_cast<uint32_t>(parameter.size)});
  }
}

void Kernel::layOutSharedMemory() {
  const SharedVariableSearch search(program_, function_);
  uint32_t end = kSharedStart;
  uint32_t dynamicAlignment = 16;
  for (const ptx::Variable* variable : search.found()) {
    if (variable->size == 0) {
      dynamicAlignment = std::max(dynamicAlignment, variable->alignment);
    } else {
      sharedSlots_.push_back({variable, place(*variable, end)});
    }
  }
  staticSharedBytes_ = end - kSharedStart;
  dynamicSharedOffset_ = alignUp(end, dynamicAlignment);
}

std::optional<uint32_t> Kernel::sharedOffsetOf(const ptx::Variable& variable) const {
  if (variable.size == 0) return dynamicSharedOffset_;
  const auto found = std::ranges::find(sharedSlots_, &variable, &SharedSlot::variable);
  return found == sharedSlots_.end() ? std::nullopt : std::optional(found->offset);
}

}  // namespace warpstep::vgpu
