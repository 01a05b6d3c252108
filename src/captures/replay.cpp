#include "captures/replay.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/lists.h"
#include "base/text.h"
#include "captures/compression.h"
#include "captures/saving.h"

namespace warpstep::captures {
namespace {

constexpr uint64_t kPageSize = 4096;
constexpr uint64_t kGibibyte = uint64_t{1} << 30;

Error misfit(const std::string& why) {
  return Error("the capture is damaged: " + why, "Make a new one with `warpstep run --capture`.");
}

/// Round the allocations, so that a stray index is known for one, with room below them for the
/// variables and the heap.
vgpu::AddressRange rangeFor(const Capture& capture) {
  constexpr uint64_t kRoom = 8 * kGibibyte;
  uint64_t lowest = UINT64_MAX;
  for (const SavedMemory& saved : capture.memory) {
    if (saved.address > 2 * kRoom) lowest = std::min(lowest, saved.address);
  }
  if (lowest == UINT64_MAX) lowest = uint64_t{1} << 44;
  return {lowest / kGibibyte * kGibibyte - kRoom, 8 * kRoom};
}

/// Zeros, at the same offset in a page as `address`.
std::shared_ptr<std::byte> allocateLike(uint64_t address, uint64_t size) {
  const size_t length = address % kPageSize + size + 1;
  void* pages = ::mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw systemError("making room for the capture's memory");
  return {static_cast<std::byte*>(pages) + address % kPageSize,
          [pages, length](std::byte*) { ::munmap(pages, length); }};
}

bool isAsSaved(const SavedSource& source) {
  try {
    return isFile(source.path) && readFile(source.path) == source.text &&
           fs::path(source.path).filename() == fs::path(source.compiledAs).filename();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Replay::Replay(Capture capture)
    : capture_(std::move(capture)), memory_(rangeFor(capture_), 4 * kGibibyte) {
  vgpu::Program::Modules modules;
  for (std::string& text : capture_.modules) {
    modules.push_back(std::make_shared<const ptx::Module>(std::move(text)));
  }
  program_ = std::make_unique<vgpu::Program>(memory_, std::move(modules));
  restoreMemory();
  if (capture_.heapLimit != 0) memory_.setHeapLimit(capture_.heapLimit);
  const auto arguments = std::as_bytes(std::span(capture_.arguments));
  request_ = {
      .kernel = program_->findKernel(capture_.kernel, program_->modules()[capture_.module].get()),
      .grid = capture_.grid,
      .block = capture_.block,
      .dynamicSharedBytes = capture_.dynamicSharedBytes,
      .arguments = {arguments.begin(), arguments.end()},
      .isCooperative = capture_.isCooperative,
      .multiprocessors = capture_.multiprocessors,
      .cluster = capture_.cluster};
  if (request_.kernel == nullptr) throw misfit("its PTX lacks its kernel");
}

void Replay::restoreMemory() {
  const std::string packed = std::move(capture_.packedContent);
  Unpacker unpacker(packed);
  for (const SavedMemory& saved : capture_.memory) {
    const uint64_t size = saved.isFreed ? 0 : saved.size;
    std::byte* content = contents_.emplace_back(allocateLike(saved.address, size)).get();
    if (unpacker.read({content, size}) != size) throw misfit("its memory is cut short");
    const vgpu::AddressRange range{saved.address, saved.size};
    if (!saved.variable.empty()) {
      restoreVariable(saved, content);
    } else if (saved.isFreed) {
      if (memory_.map(range, content, saved.kind, nullptr)) memory_.free(saved.address);
    } else if (!memory_.map(range, content, saved.kind, nullptr)) {
      throw misfit("its allocations overlap");
    }
  }
}

const ptx::Variable* Replay::variableOf(const SavedMemory& saved) const {
  return program_->resolveVariable(saved.variable, program_->modules()[saved.module].get());
}

void Replay::restoreVariable(const SavedMemory& saved, const std::byte* content) {
  const ptx::Variable* variable = variableOf(saved);
  const std::optional<uint64_t> address =
      variable != nullptr ? program_->addressOf(*variable) : std::nullopt;
  if (!address || variable->size != saved.size || saved.isFreed) {
    throw misfit("its variables are not those of its PTX");
  }
  std::byte* bytes = memory_.translate(*address, saved.size);
  if (bytes == nullptr) return;
  const std::vector<std::byte> first(bytes,
                                     bytes + (variable->relocations.empty() ? 0 : saved.size));
  std::copy_n(content, saved.size, bytes);
  // A card's addresses of functions mean nothing here.
  for (const ptx::Relocation& pointer : variable->relocations) {
    const ptx::Module* module = program_->modules()[saved.module].get();
    if (program_->resolveFunction(pointer.symbol, module) == nullptr ||
        pointer.offset + pointer.size > saved.size) {
      continue;
    }
    std::copy_n(first.data() + pointer.offset, pointer.size, bytes + pointer.offset);
  }
  // Saved pointers to it have its old address.
  memory_.map({saved.address, saved.size}, bytes, saved.kind, nullptr, saved.variable);
}

std::string Replay::verdict(bool hasFaulted) const {
  const std::string there = "on the " + capture_.device;
  if (capture_.outcome == Outcome::Unknown)
    return "How the launch ended " + there + " is not known.";
  if (capture_.outcome == Outcome::Faulted) {
    return hasFaulted ? "The launch faulted " + there + " too."
                      : "The launch faulted " + there + ", but not here.";
  }
  if (hasFaulted) return "The launch ran to its end " + there + ".";

  std::vector<std::string> differing;
  size_t compared = 0;
  for (const SavedMemory& saved : capture_.memory) {
    const bool holdsAddresses = !saved.variable.empty() && !variableOf(saved)->relocations.empty();
    if (saved.resultDigest.empty() || holdsAddresses) continue;
    ++compared;
    const auto read = [&](uint64_t address, std::span<std::byte> into) {
      memory_.read(address, into);
    };
    if (digestOf(saved, read) == saved.resultDigest) continue;
    differing.push_back(saved.variable.empty()
                            ? fmt::format("the {} bytes at {:#x}", saved.size, saved.address)
                            : "`" + demangle(saved.variable) + "`");
  }
  if (differing.empty()) {
    return fmt::format("The results equal those {}, in {} of {} allocations and variables.", there,
                       compared, compared);
  }
  return fmt::format(
      "The results differ from those {} in {}. Races, the order of atomics and the rounding of "
      "floats can all do that.",
      there, join(differing, ", "));
}

std::string titleOf(const Capture& capture) {
  return fmt::format("launch {} of {}, captured on the {}", capture.number,
                     functionName(demangle(capture.kernel)), capture.device);
}

SourceMap placeSources(const Capture& capture) {
  const bool areOwn = std::ranges::all_of(capture.sources, isAsSaved);
  std::string identity;
  for (const SavedSource& source : capture.sources)
    identity += hashText(source.compiledAs + source.text);
  const fs::path copies = cacheFolder() / "captured-sources" / hashText(identity);

  SourceMap folders;
  for (const SavedSource& source : capture.sources) {
    const fs::path compiled = fs::path(source.compiledAs).lexically_normal();
    // From the root, no path can lead out of the folder of copies.
    const fs::path copy = copies / ("/" / compiled).lexically_normal().relative_path();
    if (!compiled.has_filename() || contains(source.compiledAs, {"\0", 1})) continue;
    if (!areOwn) writeFile(copy, source.text);
    appendIfNew(folders,
                {compiled.parent_path(), (areOwn ? fs::path(source.path) : copy).parent_path()});
  }
  return folders;
}

run::SourceMapper sourceMapperFor(const Capture& capture) {
  return [folders = placeSources(capture)](const fs::path& path) {
    const fs::path normal = path.lexically_normal();
    const auto found = std::ranges::find(folders, normal.parent_path(), &PathMapping::from);
    return found != folders.end() ? found->to / normal.filename() : path;
  };
}

}  // namespace warpstep::captures
