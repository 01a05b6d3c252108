#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/unique_fd.h"

struct Elf;

namespace warpstep::ptx {

/// An ELF file, mapped for reading. The views that it hands out last as long as it does.
class ElfFile {
 public:
  enum class Symbols { All, Dynamic };

  /// Throws Error if the file cannot be read or is not ELF.
  explicit ElfFile(const fs::path& file);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  Elf* handle() const { return elf_; }

  /// Empty if there is none of that name.
  std::string_view section(std::string_view name) const;
  void forEachSymbol(Symbols table,
                     const std::function<void(std::string_view name, bool defined)>& visit) const;
  std::vector<std::string> neededLibraries() const;
  /// The address that the file gives to the byte at `offset`.
  std::optional<uint64_t> addressOfOffset(uint64_t offset) const;

 private:
  UniqueFd file_;
  Elf* elf_ = nullptr;
};

bool isElfFile(const fs::path& file);

}  // namespace warpstep::ptx
