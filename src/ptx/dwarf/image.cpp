#include "ptx/dwarf/image.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace warpstep::ptx::dwarf {
namespace {

constexpr int kNameShift = 32;

Error malformed(std::string_view text) {
  return Error(fmt::format("the PTX's debug information is malformed at `{:.60}`", text),
               "Build the program again.");
}

/// Removes the text up to the first `separator`, and that too, and returns it trimmed.
std::string_view takeUntil(std::string_view& text, char separator) {
  const size_t end = std::min(text.find(separator), text.size());
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return trim(taken);
}

std::optional<uint64_t> parseNumber(std::string_view text) {
  if (text.starts_with('-')) return parseInteger<int64_t>(text);
  return parseInteger<uint64_t>(text, text.starts_with("0x") ? 16 : 10);
}

template <typename Record>
void append(std::string& bytes, const Record& record) {
  bytes.append(reinterpret_cast<const char*>(&record), sizeof record);
}

/// Collects sections and writes the least ELF file that holds them.
class ElfWriter {
 public:
  void add(std::string_view name, std::string_view content, uint32_t type = SHT_PROGBITS) {
    headers_.push_back({.sh_name = static_cast<uint32_t>(names_.size()),
                        .sh_type = type,
                        .sh_offset = bytes_.size(),
                        .sh_size = content.size(),
                        .sh_addralign = 1});
    names_ += std::string(name) + '\0';
    bytes_ += content;
  }

  std::string finish() {
    constexpr std::string_view kNames = ".shstrtab";
    add(kNames, names_ + std::string(kNames) + '\0', SHT_STRTAB);
    bytes_.resize((bytes_.size() + 7) / 8 * 8);
    const Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_version = EV_CURRENT,
        .e_shoff = bytes_.size(),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = static_cast<uint16_t>(headers_.size()),
        .e_shstrndx = static_cast<uint16_t>(headers_.size() - 1)};
    std::memcpy(bytes_.data(), &header, sizeof header);
    for (const Elf64_Shdr& section : headers_) append(bytes_, section);
    return std::move(bytes_);
  }

 private:
  std::string bytes_ = std::string(sizeof(Elf64_Ehdr), '\0');
  std::string names_ = std::string(1, '\0');
  std::vector<Elf64_Shdr> headers_ = {Elf64_Shdr{}};
};

}  // namespace

Image::Image(const TextSections& sections) {
  ElfWriter writer;
  // Each section refers only to labels of those before it.
  for (const std::string_view name :
       {".debug_str", ".debug_loc", ".debug_ranges", ".debug_abbrev", ".debug_info"}) {
    std::string content;
    for (const auto& [sectionName, text] : sections) {
      if (sectionName == name) assemble(text, content);
    }
    if (name == ".debug_str") strings_ = content;
    if (!content.empty()) writer.add(name, content);
  }
  elf_ = writer.finish();
}

std::string_view Image::nameAt(uint64_t address) const {
  const uint64_t index = (address >> kNameShift) - 1;
  return index < names_.size() ? names_[index] : std::string_view();
}

std::string_view Image::stringAt(std::string_view label) const {
  const auto found = labelOffsets_.find(takeUntil(label, '+'));
  if (found == labelOffsets_.end()) return {};
  const size_t offset = found->second + parseNumber(trim(label)).value_or(0);
  return offset < strings_.size() ? strings_.c_str() + offset : "";
}

void Image::assemble(std::string_view text, std::string& bytes) {
  while (!text.empty()) {
    std::string_view line = takeUntil(text, '\n');
    line = trim(line.substr(0, line.find("//")));
    if (line.ends_with(':')) labelOffsets_[line.substr(0, line.size() - 1)] = bytes.size();
    if (line.empty() || line.ends_with(':')) continue;
    const size_t gap = line.find_first_of(" \t");
    if (!line.starts_with(".b") || gap == std::string_view::npos) throw malformed(line);
    const unsigned bits = parseInteger<unsigned>(line.substr(2, gap - 2)).value_or(0);
    if (bits != 8 && bits != 16 && bits != 32 && bits != 64) throw malformed(line);
    for (line.remove_prefix(gap); !line.empty();) {
      const uint64_t value = valueOf(takeUntil(line, ','));
      bytes.append(reinterpret_cast<const char*>(&value), bits / 8);
    }
  }
}

uint64_t Image::valueOf(std::string_view operand) {
  if (const std::optional<uint64_t> number = parseNumber(operand)) return *number;
  std::string_view rest = operand;
  const std::string_view name = takeUntil(rest, '+');
  const std::optional<uint64_t> offset = rest.empty() ? 0 : parseNumber(trim(rest));
  if (name.empty() || !offset) throw malformed(operand);
  if (name.starts_with(".debug_")) return *offset;
  if (const auto label = labelOffsets_.find(name); label != labelOffsets_.end()) {
    return label->second + *offset;
  }
  const auto [entry, isNew] = addresses_.try_emplace(name, (names_.size() + 1) << kNameShift);
  if (isNew) names_.push_back(name);
  return entry->second + *offset;
}

}  // namespace warpstep::ptx::dwarf
