#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace warpstep::ptx::dwarf {

/// The text between the braces of each `.section`, by name.
using TextSections = std::multimap<std::string_view, std::string_view>;

/// PTX's debug sections, assembled into an ELF file in memory so that libdw can read them.
/// PTX has no addresses, so each label and variable gets one that stands for its name.
class Image {
 public:
  /// The text must outlive the image. Throws Error if it is malformed.
  explicit Image(const TextSections& sections);

  std::string& elf() { return elf_; }

  /// Empty if `address` stands for no name.
  std::string_view nameAt(uint64_t address) const;
  /// What was added to that name.
  static uint32_t offsetAt(uint64_t address) { return static_cast<uint32_t>(address); }

  /// The text at a label of `.debug_str`, which may have a "+offset". Empty if there is none.
  std::string_view stringAt(std::string_view label) const;

 private:
  void assemble(std::string_view text, std::string& bytes);
  uint64_t valueOf(std::string_view operand);

  std::vector<std::string_view> names_;
  std::unordered_map<std::string_view, uint64_t> addresses_;
  std::unordered_map<std::string_view, size_t> labelOffsets_;  ///< Each within its section.
  std::string strings_;
  std::string elf_;
};

}  // namespace warpstep::ptx::dwarf
