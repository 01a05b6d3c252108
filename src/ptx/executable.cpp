#include "ptx/executable.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"
#include "ptx/elf_file.h"
#include "ptx/fat_binary.h"

namespace warpstep::ptx {
namespace {

constexpr std::string_view kSharedRuntime = "libcudart.so.";
constexpr std::array<std::string_view, 14> kNvidiaLibraries = {
    "libcuda.",    "libcublas",    "libcufft",    "libcurand", "libcusolver",
    "libcusparse", "libcudnn",     "libcutensor", "libcufile", "libnccl",
    "libnpp",      "libnvJitLink", "libnvrtc",    "libnvjpeg"};

/// With -rdc the units lie unlinked in a section of their own.
std::vector<std::vector<FatEntry>> fatBinariesOf(const ElfFile& elf) {
  std::vector<std::vector<FatEntry>> binaries;
  for (const std::string_view section : {"__nv_relfatbin", ".nv_fatbin"}) {
    for (const std::string_view bytes : splitFatBinaries(elf.section(section))) {
      binaries.push_back(readFatBinary(bytes));
    }
  }
  return binaries;
}

/// The release that the assembler of CUDA 12.8 or later notes in machine code; else 0.
int releaseNotedIn(const std::string& machineCode) {
  constexpr std::string_view kLabel = "compilation tools, release ";
  const size_t at = machineCode.find(kLabel);
  if (at == std::string::npos) return 0;
  const std::string_view rest = std::string_view(machineCode).substr(at + kLabel.size(), 8);
  const std::vector<std::string_view> parts = split(rest.substr(0, rest.find(',')), '.');
  if (parts.size() != 2) return 0;
  return parseInteger<uint8_t>(parts[0]).value_or(0) * 1000 +
         parseInteger<uint8_t>(parts[1]).value_or(0) * 10;
}

void addUnit(const std::vector<FatEntry>& entries, ExecutableInfo& info) {
  DeviceUnit unit;
  const FatEntry* machineCode = nullptr;
  for (const FatEntry& entry : entries) {
    unit.debug = unit.debug || entry.debug;
    if (entry.kind == FatEntry::Kind::Ptx) {
      unit.ptxArchitectures.insert(entry.architecture);
      unit.ptxVersion = std::max(unit.ptxVersion, entry.version);
      info.cudaVersion = std::max(info.cudaVersion, cudaVersionOfPtx(entry.version));
    } else if (entry.kind == FatEntry::Kind::MachineCode) {
      unit.machineArchitectures.insert(entry.architecture);
      machineCode = &entry;
    }
  }
  if (unit.ptxArchitectures.empty()) {
    if (machineCode == nullptr) return;
    const std::string code = unpack(*machineCode);
    info.cudaVersion = std::max(info.cudaVersion, releaseNotedIn(code));
    const bool hasFunctions = contains(code, ".text.");
    if (!hasFunctions || contains(code, "nvlink")) return;
  }
  info.ptxArchitectures.insert(unit.ptxArchitectures.begin(), unit.ptxArchitectures.end());
  info.machineArchitectures.insert(unit.machineArchitectures.begin(),
                                   unit.machineArchitectures.end());
  info.deviceDebugInfo = info.deviceDebugInfo || unit.debug;
  info.units.push_back(std::move(unit));
}

void addLibraries(const ElfFile& elf, ExecutableInfo& info) {
  for (const std::string& library : elf.neededLibraries()) {
    info.dynamic = true;
    if (library.starts_with(kSharedRuntime)) {
      info.runtime = RuntimeLinkage::Shared;
      const std::string_view version = std::string_view(library).substr(kSharedRuntime.size());
      const int major = parseInteger<uint8_t>(split(version, '.').front()).value_or(0);
      info.cudaVersion = std::max(info.cudaVersion, major * 1000);
    } else if (std::ranges::any_of(kNvidiaLibraries, [&](std::string_view prefix) {
                 return library.starts_with(prefix);
               })) {
      info.nvidiaLibraries.push_back(library);
    }
  }
  if (std::ranges::count(info.nvidiaLibraries, "libcuda.so.1") == 0) return;
  elf.forEachSymbol(ElfFile::Symbols::Dynamic, [&](std::string_view name, bool defined) {
    const bool isDriverName = name.size() > 2 && name.starts_with("cu") &&
                              std::isupper(static_cast<unsigned char>(name[2])) != 0;
    if (isDriverName && !defined) info.driverCalls.emplace_back(name);
  });
}

void findStaticRuntime(const ElfFile& elf, ExecutableInfo& info) {
  bool named = false;
  elf.forEachSymbol(ElfFile::Symbols::All, [&](std::string_view name, bool defined) {
    named = named || (defined && name == "cudaGetLastError");
  });
  // Without symbols the runtime still shows by its table of error texts.
  if (named || contains(elf.section(".rodata"), "CUDA driver is a stub library")) {
    info.runtime = RuntimeLinkage::Static;
    info.stripped = !named;
  }
}

}  // namespace

ExecutableInfo inspectExecutable(const fs::path& file) {
  const ElfFile elf(file);
  ExecutableInfo info;
  for (const std::vector<FatEntry>& entries : fatBinariesOf(elf)) addUnit(entries, info);
  info.hostDebugInfo =
      !elf.section(".debug_info").empty() || !elf.section(".gnu_debuglink").empty();
  info.stripped = elf.section(".symtab").empty();
  addLibraries(elf, info);
  if (info.runtime == RuntimeLinkage::None) findStaticRuntime(elf, info);
  return info;
}

std::vector<std::string> readPtx(const fs::path& file, int architecture) {
  const ElfFile elf(file);
  std::vector<std::string> texts;
  for (const std::vector<FatEntry>& entries : fatBinariesOf(elf)) {
    if (const auto entry = choosePtx(entries, architecture)) texts.push_back(unpack(*entry));
  }
  return texts;
}

}  // namespace warpstep::ptx
