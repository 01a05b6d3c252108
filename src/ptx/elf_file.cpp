#include "ptx/elf_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <array>

#include "base/error.h"

namespace warpstep::ptx {
namespace {

struct Section {
  GElf_Shdr header;
  Elf_Data* data;
};

std::optional<Section> findSection(Elf* elf, std::string_view name) {
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return std::nullopt;
  for (Elf_Scn* at = elf_nextscn(elf, nullptr); at != nullptr; at = elf_nextscn(elf, at)) {
    Section section{};
    if (gelf_getshdr(at, &section.header) == nullptr) continue;
    const char* found = elf_strptr(elf, names, section.header.sh_name);
    if (found == nullptr || name != found) continue;
    section.data = elf_getdata(at, nullptr);
    if (section.data != nullptr && section.data->d_buf != nullptr) return section;
  }
  return std::nullopt;
}

}  // namespace

ElfFile::ElfFile(const fs::path& file)
    : file_(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (!file_) throw systemError("cannot read " + displayPath(file));
  elf_version(EV_CURRENT);
  elf_ = elf_begin(file_.get(), ELF_C_READ_MMAP, nullptr);
  if (elf_kind(elf_) == ELF_K_ELF) return;
  elf_end(elf_);
  throw Error(displayPath(file) + " is not a Linux executable or shared library");
}

ElfFile::~ElfFile() {
  elf_end(elf_);
}

std::string_view ElfFile::section(std::string_view name) const {
  const std::optional<Section> found = findSection(elf_, name);
  if (!found) return {};
  return {static_cast<const char*>(found->data->d_buf), found->data->d_size};
}

void ElfFile::forEachSymbol(Symbols table,
                            const std::function<void(std::string_view, bool)>& visit) const {
  const auto symbols = findSection(elf_, table == Symbols::All ? ".symtab" : ".dynsym");
  GElf_Sym symbol;
  for (int index = 0; symbols && gelf_getsym(symbols->data, index, &symbol) != nullptr; ++index) {
    const char* name = elf_strptr(elf_, symbols->header.sh_link, symbol.st_name);
    if (name != nullptr) visit(name, symbol.st_shndx != SHN_UNDEF);
  }
}

std::vector<std::string> ElfFile::neededLibraries() const {
  std::vector<std::string> libraries;
  const std::optional<Section> dynamic = findSection(elf_, ".dynamic");
  GElf_Dyn entry;
  for (int index = 0; dynamic && gelf_getdyn(dynamic->data, index, &entry) != nullptr; ++index) {
    if (entry.d_tag != DT_NEEDED) continue;
    const char* name = elf_strptr(elf_, dynamic->header.sh_link, entry.d_un.d_val);
    if (name != nullptr) libraries.emplace_back(name);
  }
  return libraries;
}

std::optional<uint64_t> ElfFile::addressOfOffset(uint64_t offset) const {
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(elf_, index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
      return offset - segment.p_offset + segment.p_vaddr;
    }
  }
  return std::nullopt;
}

bool isElfFile(const fs::path& file) {
  const UniqueFd opened(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::array<char, SELFMAG> start{};
  return opened && ::read(opened.get(), start.data(), start.size()) == SELFMAG &&
         std::string_view(start.data(), start.size()) == ELFMAG;
}

}  // namespace warpstep::ptx
