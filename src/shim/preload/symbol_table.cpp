#include "shim/preload/symbol_table.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace warpstep::shim {

template <typename Record>
std::span<const Record> SymbolTable::recordsAt(size_t offset, size_t bytes) const {
  if (offset > size_ || bytes > size_ - offset) return {};
  return {reinterpret_cast<const Record*>(static_cast<const char*>(file_) + offset),
          bytes / sizeof(Record)};
}

SymbolTable::SymbolTable(const char* file, unsigned type) {
  const int fd = ::open(file, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return;
  struct stat status{};
  ::fstat(fd, &status);
  void* mapped = ::mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
  ::close(fd);
  if (mapped == MAP_FAILED) return;
  file_ = mapped;
  size_ = status.st_size;

  const auto header = recordsAt<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr));
  if (header.empty()) return;
  const auto sections =
      recordsAt<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != type || section.sh_link >= sections.size()) continue;
    const Elf64_Shdr& strings = sections[section.sh_link];
    names_ = recordsAt<char>(strings.sh_offset, strings.sh_size);
    if (names_.empty() || names_.back() != '\0') continue;
    symbols_ = recordsAt<Elf64_Sym>(section.sh_offset, section.sh_size);
    return;
  }
}

SymbolTable::~SymbolTable() {
  if (file_ != nullptr) ::munmap(file_, size_);
}

const char* SymbolTable::functionName(const Elf64_Sym& symbol) const {
  const bool isFunction = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
  return isFunction && symbol.st_name < names_.size() ? &names_[symbol.st_name] : "";
}

}  // namespace warpstep::shim
