#include "vgpu/runtime/call_stack.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "ptx/elf_file.h"

namespace warpstep::vgpu {
namespace {

bool isUsersSource(const std::string& file) {
  // A toolkit's headers are told by their neighbour, wherever it is installed.
  std::error_code ignored;
  for (fs::path folder = fs::path(file).parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (fs::exists(folder / "cuda_runtime.h", ignored)) return false;
  }
  return !file.starts_with("/usr/include/") && !file.starts_with("/usr/lib/") &&
         !file.ends_with(".stub.c");
}

/// Many Pythons come with debug information, but their lines are not the user's.
bool isInPython(const HostFrame& frame) {
  const std::string name = fs::path(*frame.file).filename();
  return name.starts_with("python3") || name.starts_with("libpython3") ||
         name.starts_with("_ctypes.");
}

SourcePlace placeIn(Dwarf_Die& unit, const char* file, uint64_t line) {
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  const fs::path path = fs::path(folder != nullptr ? folder : "") / (file != nullptr ? file : "");
  return {.file = path.lexically_normal(), .line = static_cast<uint32_t>(line)};
}

uint64_t numberOf(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
  return value;
}

/// The line at `address`, then the calls that it was inlined through.
std::vector<SourcePlace> placesAt(Dwarf_Die& unit, uint64_t address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  int line = 0;
  if (row == nullptr || dwarf_lineno(row, &line) != 0) return {};
  std::vector<SourcePlace> places = {placeIn(unit, dwarf_linesrc(row, nullptr, nullptr), line)};

  Dwarf_Files* files = nullptr;
  Dwarf_Die* scopes = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return places;
  if (dwarf_getscopes(&unit, address, &scopes) <= 0) return places;
  Dwarf_Die innermost = scopes[0];
  std::free(scopes);
  scopes = nullptr;
  const int count = dwarf_getscopes_die(&innermost, &scopes);
  for (int index = 0; index < count; ++index) {
    Dwarf_Die& scope = scopes[index];
    if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
    const char* file = dwarf_filesrc(files, numberOf(scope, DW_AT_call_file), nullptr, nullptr);
    places.push_back(placeIn(unit, file, numberOf(scope, DW_AT_call_line)));
  }
  std::free(scopes);
  return places;
}

std::vector<SourcePlace> placesOf(const HostFrame& frame) {
  if (!ptx::isElfFile(*frame.file)) return {};
  const ptx::ElfFile elf(*frame.file);
  const std::optional<uint64_t> address = elf.addressOfOffset(frame.offset);
  const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(
      dwarf_begin_elf(elf.handle(), DWARF_C_READ, nullptr), dwarf_end);
  if (!address || !dwarf) return {};
  Dwarf_CU* next = nullptr;
  Dwarf_Die unit;
  while (dwarf_get_units(dwarf.get(), next, &next, nullptr, nullptr, &unit, nullptr) == 0) {
    if (dwarf_haspc(&unit, *address) == 1) return placesAt(unit, *address);
  }
  return {};
}

/// nvcc makes each kernel a host function, which calls a stub and has the line of the kernel's
/// brace.
bool isKernelsBrace(const SourcePlace& place) {
  if (!isFile(place.file)) return false;
  const std::string text = readFile(place.file);
  const std::vector<std::string_view> lines = splitLines(text);
  if (place.line > lines.size()) return false;
  return contains(lines[place.line - 1], "{") && !contains(lines[place.line - 1], "<<<");
}

}  // namespace

std::optional<SourcePlace> locate(const CallStack& stack) {
  KnownFrames none;
  return locate(stack, none);
}

std::optional<SourcePlace> locate(const CallStack& stack, KnownFrames& known) {
  bool callsStub = false;
  for (const HostFrame& frame : stack) {
    if (isInPython(frame)) break;
    const auto [entry, isNew] = known.try_emplace({*frame.file, frame.offset});
    if (isNew) entry->second = placesOf(frame);
    for (const SourcePlace& place : entry->second) {
      const bool isUsers = place.line != 0 && isUsersSource(place.file);
      if (isUsers && !(callsStub && isKernelsBrace(place))) return place;
      callsStub = place.file.ends_with(".stub.c");
    }
  }
  return std::nullopt;
}

CallStack CodeMap::stackOf(std::span<const uint64_t> returnAddresses) {
  const std::lock_guard lock(mutex_);
  const auto isKnown = [this](uint64_t address) { return frameAt(address).has_value(); };
  if (!std::ranges::all_of(returnAddresses, isKnown)) readMappings();
  CallStack stack;
  for (const uint64_t address : returnAddresses) {
    // The byte before a return address belongs to the call.
    if (std::optional<HostFrame> frame = frameAt(address - 1)) stack.push_back(std::move(*frame));
  }
  return stack;
}

void CodeMap::forget() {
  const std::lock_guard lock(mutex_);
  mappings_.clear();
}

void CodeMap::readMappings() {
  std::string text;
  try {
    text = readFile("/proc/" + std::to_string(process_) + "/maps");
  } catch (const Error&) {
    return;  // Reports then go without the host's lines.
  }
  mappings_.clear();
  for (const std::string_view line : splitLines(text)) {
    // begin-end access offset device inode path
    const std::vector<std::string_view> fields = split(line, ' ');
    const size_t path = line.find('/');
    if (fields.size() < 6 || !contains(fields[1], "x") || path == std::string_view::npos) continue;
    const std::vector<std::string_view> bounds = split(fields[0], '-');
    const auto hex = [](std::string_view digits) {
      return parseInteger<uint64_t>(digits, 16).value_or(0);
    };
    mappings_.push_back({hex(bounds.front()),
                         hex(bounds.back()),
                         {std::make_shared<const std::string>(line.substr(path)), hex(fields[2])}});
  }
}

std::optional<HostFrame> CodeMap::frameAt(uint64_t address) const {
  for (const Mapping& mapping : mappings_) {
    if (address < mapping.begin || address >= mapping.end) continue;
    return HostFrame{mapping.start.file, mapping.start.offset + address - mapping.begin};
  }
  return std::nullopt;
}

}  // namespace warpstep::vgpu
