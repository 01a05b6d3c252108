#pragma once

#include <elf.h>

#include <cstddef>
#include <span>

namespace warpstep::shim {

/// One symbol table of an ELF file on disk; empty if the file has none or cannot be read.
class SymbolTable {
 public:
  /// `type` is SHT_SYMTAB or SHT_DYNSYM.
  SymbolTable(const char* file, unsigned type);
  SymbolTable(const SymbolTable&) = delete;
  SymbolTable& operator=(const SymbolTable&) = delete;
  ~SymbolTable();

  std::span<const Elf64_Sym> symbols() const { return symbols_; }
  /// Empty unless the symbol is a function that the file defines.
  const char* functionName(const Elf64_Sym& symbol) const;

 private:
  template <typename Record>
  std::span<const Record> recordsAt(size_t offset, size_t bytes) const;

  void* file_ = nullptr;
  size_t size_ = 0;
  std::span<const Elf64_Sym> symbols_;
  std::span<const char> names_;
};

}  // namespace warpstep::shim
