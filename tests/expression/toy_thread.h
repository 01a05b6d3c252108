#pragma once

#include <string>
#include <vector>

#include "debug/expression/expression.h"
#include "debug/expression/types.h"

namespace warpstep::debug::expression {

/// A thread with a few variables, in registers and in a small memory.
class ToyThread : public Names, public Machine {
 public:
  static constexpr uint64_t kMemoryStart = 0x1000'0000;

  ToyThread();

  std::optional<Symbol> findLocal(std::string_view name) override;
  std::optional<Symbol> findGlobal(std::string_view name) override;
  const Type* findType(std::string_view name) override;
  std::vector<std::string> all() override;
  std::string whyMissing() override { return "Look elsewhere."; }

  Storage locate(size_t handle) const override;
  void assign(size_t handle, uint64_t bits) const override;
  bool read(uint64_t address, std::span<std::byte> into) const override;
  bool write(uint64_t address, std::span<const std::byte> bytes) const override;

 private:
  struct Entry {
    std::string name;
    const Type* type = nullptr;
    std::optional<Storage> storage;
  };

  void addRegister(const std::string& name, const Type& type, uint64_t bits);
  uint64_t addMemory(const std::string& name, const Type& type, std::span<const std::byte> bytes);
  bool holds(uint64_t address, size_t size) const;

  TypeStore types_;
  Type point_;
  Type mode_;
  mutable std::vector<Entry> variables_;
  mutable std::vector<std::byte> memory_;
};

}  // namespace warpstep::debug::expression
