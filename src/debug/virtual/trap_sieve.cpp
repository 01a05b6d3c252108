#include "debug/virtual/trap_sieve.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "base/lists.h"
#include "debug/expression/warp_evaluator.h"
#include "debug/virtual/word_range.h"
#include "vgpu/memory/address_space.h"

namespace warpstep::debug {
namespace {

using expression::LaneScalars;
using expression::Storage;
using Where = ptx::dwarf::Location::Kind;

/// Where optimised code has a variable at a probe.
struct Source {
  enum class Kind : uint8_t { Fixed, Register, AtRegister, ThreadIndex, BlockIndex };

  Kind kind = Kind::Fixed;
  Storage storage;
  size_t word = 0;  ///< The register's first, among the probe's.
  unsigned bits = 0;
  int64_t offset = 0;

  bool operator==(const Source& other) const {
    return kind != Kind::Fixed && kind == other.kind && word == other.word &&
           offset == other.offset;
  }
};

/// A part of a condition, with one place for each of its variables.
struct Reading {
  expression::WarpEvaluator test;
  std::vector<Source> sources;  ///< By handle.
};

/// Branches and loops keep a variable in several registers, and optimised code does not know which
/// counts. So a part of a condition may hold if any of its readings does.
using Readings = std::vector<Reading>;
constexpr size_t kMostReadings = 16;

struct WordTest {
  WordRange range;
  Source source;
};

/// A part of a condition may hold only if one of these does.
using QuickTest = std::vector<WordTest>;

struct ProbedTrap {
  /// The parts of its condition, between `&&`, that optimised code can test.
  std::vector<Readings> tests;
  /// The last of those again. Once they have let a warp through, the others rule out more.
  std::vector<QuickTest> quickTests;
};

class ProbeMachine final : public expression::Machine, public expression::WarpMachine {
 public:
  ProbeMachine(const std::vector<Source>& sources, const vgpu::ProbedWarp& warp)
      : sources_(sources), warp_(warp) {}

  expression::LaneWords words(size_t handle, uint64_t offset, size_t size) override {
    const Source& source = sources_[handle];
    if (source.kind == Source::Kind::Register && offset == 0 && 8 * size <= source.bits) {
      return {warp_.word(source.word).words,
              size > 4 ? warp_.word(source.word + 1).words : nullptr};
    }
    if (size != 4 || offset % 4 != 0 || offset >= sizeof(Dim3)) return {};
    if (source.kind == Source::Kind::ThreadIndex) return {warp_.threadIndex(offset / 4).words};
    if (source.kind == Source::Kind::BlockIndex) return {warp_.blockIndex(offset / 4).words};
    return {};
  }

  std::optional<uint64_t> commonBits(size_t handle, uint64_t offset, size_t size) override {
    const Source& source = sources_[handle];
    if (source.kind != Source::Kind::Fixed) return std::nullopt;
    uint64_t bits = 0;
    if (const std::optional<uint64_t> address = source.storage.address) {
      const auto into = std::as_writable_bytes(std::span(&bits, 1)).first(size);
      return read(*address + offset, into) ? std::optional(bits) : std::nullopt;
    }
    if (offset + size > source.storage.bytes.size()) return std::nullopt;
    std::memcpy(&bits, source.storage.bytes.data() + offset, size);
    return bits;
  }

  uint64_t commonAddress(size_t handle) override {
    const Source& source = sources_[handle];
    return source.kind == Source::Kind::Fixed ? source.storage.address.value_or(0) : 0;
  }

  bool gatherWords(uint64_t base, const expression::WordRow& offsets, uint32_t last,
                   uint32_t* words) override {
    return warp_.gatherWords(base, offsets, last, words);
  }

  bool gather(uint32_t lanes, size_t size, LaneScalars& addresses) override {
    return warp_.gather(lanes, size, addresses);
  }

  const Machine& lane(unsigned lane) override {
    lane_ = lane;
    return *this;
  }

  Storage locate(size_t handle) const override {
    const Source& source = sources_[handle];
    switch (source.kind) {
      case Source::Kind::Register:
        return Storage::holding(bitsOf(source, lane_));
      case Source::Kind::AtRegister:
        return {.address = bitsOf(source, lane_) + source.offset};
      case Source::Kind::ThreadIndex:
        return position(&vgpu::ProbedWarp::threadIndex);
      case Source::Kind::BlockIndex:
        return position(&vgpu::ProbedWarp::blockIndex);
      default:
        return source.storage;
    }
  }

  bool read(uint64_t address, std::span<std::byte> into) const override {
    return warp_.read(lane_, address, into);
  }

  // Conditions do not assign.
  void assign(size_t /*handle*/, uint64_t /*bits*/) const override {}
  bool write(uint64_t /*address*/, std::span<const std::byte> /*bytes*/) const override {
    return false;
  }

 private:
  uint64_t bitsOf(const Source& source, unsigned lane) const {
    const uint32_t low = warp_.word(source.word)[lane];
    return source.bits > 32 ? vgpu::joinWords(low, warp_.word(source.word + 1)[lane])
                            : expression::extend(low, source.bits, false);
  }

  Storage position(const vgpu::Row& (vgpu::ProbedWarp::*axis)(unsigned) const) const {
    return Storage::holding(
        Dim3{(warp_.*axis)(0)[lane_], (warp_.*axis)(1)[lane_], (warp_.*axis)(2)[lane_]});
  }

  const std::vector<Source>& sources_;
  const vgpu::ProbedWarp& warp_;
  unsigned lane_ = 0;
};

std::optional<Source> registerSource(const Home& home, vgpu::Probe& probe) {
  const ptx::Body& body = probe.point.function->body();
  if (home.registerIndex >= body.registerCount()) return std::nullopt;
  Source source{.kind = home.location.kind == Where::Register ? Source::Kind::Register
                                                              : Source::Kind::AtRegister,
                .offset = static_cast<int64_t>(home.location.value)};
  for (const uint32_t earlier : probe.registers) {
    if (earlier == home.registerIndex) break;
    source.word += (sizeOf(body.declarationOf(earlier).type) + 3) / 4;
  }
  const ptx::Type type = body.declarationOf(home.registerIndex).type;
  source.bits = type == ptx::Type::Pred ? 1 : 8 * sizeOf(type);
  appendIfNew(probe.registers, home.registerIndex);
  return source;
}

std::optional<Source> sourceAt(const Home& home, const vgpu::Kernel& kernel, vgpu::Probe& probe) {
  const ptx::dwarf::Location& location = home.location;
  if (location.kind == Where::Nowhere) return std::nullopt;
  if (location.kind == Where::Constant) return Source{.storage = Storage::holding(location.value)};
  if (location.kind != Where::AtSymbol) return registerSource(home, probe);
  const auto address = vgpu::addressInKernel(kernel, location.name, probe.point.function->module);
  if (!address) return std::nullopt;
  return Source{.storage = {.address = *address + location.value}};
}

/// None unless the probe can have all the places where the variable may be.
std::vector<Source> sourcesOf(const Binding& binding, const vgpu::Kernel& kernel,
                              vgpu::Probe& probe) {
  switch (binding.kind) {
    case Binding::Kind::ThreadIndex:
      return {Source{Source::Kind::ThreadIndex}};
    case Binding::Kind::BlockIndex:
      return {Source{Source::Kind::BlockIndex}};
    case Binding::Kind::AtAddress:
    case Binding::Kind::Fixed:
      return {Source{.storage = binding.storage}};
    default:
      break;
  }
  std::vector<Source> sources;
  for (const Home& home : binding.homes) {
    const std::optional<Source> source = sourceAt(home, kernel, probe);
    if (!source) return {};
    appendIfNew(sources, *source);
  }
  return sources;
}

void collectVariables(const expression::Node& node, std::set<size_t>& handles) {
  if (node.operation == expression::Operation::Variable) handles.insert(node.value);
  for (const expression::Node* operand : node.operands) {
    if (operand != nullptr) collectVariables(*operand, handles);
  }
}

/// None if optimised code cannot test the node.
Readings readingsOf(const expression::Node& node, const FrameNames& names,
                    const vgpu::Kernel& kernel, vgpu::Probe& probe) {
  std::set<size_t> handles;
  collectVariables(node, handles);
  Readings readings = {{expression::WarpEvaluator(node)}};
  for (const size_t handle : handles) {
    Readings longer;
    for (const Source& source : sourcesOf(names.binding(handle), kernel, probe)) {
      for (Reading reading : readings) {
        reading.sources.resize(handle);
        reading.sources.push_back(source);
        longer.push_back(std::move(reading));
      }
    }
    if (longer.size() > kMostReadings) return {};
    readings = std::move(longer);
  }
  return readings;
}

/// False unless the node consists of word ranges, joined by `||`.
bool addWordTests(const expression::Node& node, const Readings& readings, QuickTest& quick) {
  if (node.operation == expression::Operation::Or) {
    return addWordTests(*node.operands[0], readings, quick) &&
           addWordTests(*node.operands[1], readings, quick);
  }
  const std::optional<WordRange> range = WordRange::of(node);
  if (!range) return false;
  const bool isWhole = range->offset == 0;
  std::set<size_t> registers;
  for (const Reading& reading : readings) {
    const Source& source = reading.sources[range->handle];
    if (source.kind == Source::Kind::Fixed && isWhole && !source.storage.address) {
      uint32_t constant = 0;
      std::memcpy(&constant, source.storage.bytes.data(), sizeof constant);
      if (range->contains(constant)) return false;
    } else if (source.kind == Source::Kind::ThreadIndex ||
               source.kind == Source::Kind::BlockIndex ||
               (source.kind == Source::Kind::Register && source.bits == 32 && isWhole)) {
      if (registers.insert(source.word).second) quick.push_back({*range, source});
    } else {
      return false;
    }
  }
  return true;
}

void addTests(const expression::Node& node, const FrameNames& names, const vgpu::Kernel& kernel,
              vgpu::Probe& probe, ProbedTrap& trap) {
  const auto [first, second, third] = node.operands;
  if (node.operation == expression::Operation::And) {
    addTests(*first, names, kernel, probe, trap);
    addTests(*second, names, kernel, probe, trap);
  } else if (Readings readings = readingsOf(node, names, kernel, probe); !readings.empty()) {
    QuickTest quick;
    const bool isQuick = addWordTests(node, readings, quick);
    const auto place = trap.tests.end() - (isQuick ? 0 : trap.quickTests.size());
    trap.tests.insert(place, std::move(readings));
    if (isQuick) trap.quickTests.push_back(quick);
  }
}

const vgpu::Row& rowOf(const WordTest& test, const vgpu::ProbedWarp& warp) {
  if (test.source.kind == Source::Kind::Register) return warp.word(test.source.word);
  const unsigned axis = test.range.offset / sizeof(uint32_t);
  return test.source.kind == Source::Kind::ThreadIndex ? warp.threadIndex(axis)
                                                       : warp.blockIndex(axis);
}

bool mayHoldInSomeLane(const ProbedTrap& trap, const vgpu::ProbedWarp& warp) {
  vgpu::LaneMask lanes = warp.activeLanes();
  try {
    for (const Readings& readings : trap.tests) {
      vgpu::LaneMask held = 0;
      for (const Reading& reading : readings) {
        ProbeMachine machine(reading.sources, warp);
        held |= reading.test.lanesWhere(machine, lanes & ~held);
      }
      lanes = held;
      if (lanes == 0) return false;
    }
  } catch (const Error&) {
    return true;
  }
  return true;
}

bool mayStop(const ProbedTrap& trap, const vgpu::ProbedWarp& warp) {
  const auto holds = [&](const WordTest& test) {
    return test.range.holdsInAnyLane(rowOf(test, warp));
  };
  for (const QuickTest& quick : trap.quickTests) {
    if (std::ranges::none_of(quick, holds)) return false;
  }
  return mayHoldInSomeLane(trap, warp);
}

}  // namespace

std::optional<vgpu::Sieve> sieveOf(const TrapTable& traps, const vgpu::LaunchRequest& request) {
  vgpu::Sieve sieve;
  std::vector<ProbedTrap> probed;
  for (const vgpu::CodePoint& point : traps.points()) {
    for (const ArmedTrap& armed : traps.at(point)) {
      if (const std::optional<GpuThread>& only = armed.trap->only) {
        sieve.blocks.push_back(request.grid.indexOf(only->block));
        continue;
      }
      vgpu::Probe& probe = sieve.probes.emplace_back(point);
      ProbedTrap& trap = probed.emplace_back();
      if (!armed.condition) continue;
      addTests(armed.condition->root(), *armed.names, *request.kernel, probe, trap);
      if (trap.tests.empty()) return std::nullopt;
    }
  }
  if (probed.size() > UINT16_MAX) return std::nullopt;
  sieve.mayStop = [probed = std::move(probed)](const vgpu::ProbedWarp& warp) {
    return mayStop(probed[warp.probe()], warp);
  };
  return sieve;
}

}  // namespace warpstep::debug
