#include "vgpu/runtime/result_use.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <vector>

namespace warpstep::vgpu::runtime {
namespace {

constexpr int kMaxInstructions = 64;
/// More than prefixes, opcode, operands and immediate can add up to here.
using Window = std::array<uint8_t, 24>;

/// What an instruction means for the result in rax.
enum class Effect : uint8_t { MayRead, Overwrites, None, Jumps, Branches, Returns };

struct Instruction {
  Effect effect = Effect::MayRead;
  size_t size = 0;
  int32_t distance = 0;
};

bool isOneOf(uint8_t byte, std::string_view bytes) {
  return bytes.find(static_cast<char>(byte)) != std::string_view::npos;
}

/// Knows the instructions that compilers put between statements: moves, arithmetic and jumps.
class Decoder {
 public:
  explicit Decoder(const Window& bytes) : bytes_(bytes) {}

  Instruction decode() {
    while (at_ < 4 && isOneOf(bytes_[at_], "\x66\xf2\xf3\x2e\x64")) {
      isNarrow_ = bytes_[at_++] == 0x66 || isNarrow_;
    }
    if ((bytes_[at_] & 0xf0) == 0x40) rex_ = bytes_[at_++];
    const uint8_t opcode = bytes_[at_++];
    const Effect effect = opcode == 0x0f ? twoByteEffect(bytes_[at_++]) : oneByteEffect(opcode);
    return {effect, at_, distance_};
  }

 private:
  struct Operands {
    unsigned extension = 0;  ///< The register field, where it is part of the opcode.
    bool registerIsRax = false;
    bool otherIsRax = false;
    bool addressUsesRax = false;
  };

  Operands operands() {
    const uint8_t modRm = bytes_[at_++];
    const unsigned mode = modRm >> 6;
    unsigned base = modRm & 7;
    Operands found{.extension = (modRm >> 3) & 7U};
    found.registerIsRax = found.extension == 0 && (rex_ & 4) == 0;
    if (mode != 3 && base == 4) {
      const uint8_t scaled = bytes_[at_++];
      base = scaled & 7;
      found.addressUsesRax = (scaled & 0x38) == 0 && (rex_ & 2) == 0;
    }
    if (base == 0 && (rex_ & 1) == 0) (mode == 3 ? found.otherIsRax : found.addressUsesRax) = true;
    if (mode == 1) at_ += 1;
    if (mode == 2 || (mode == 0 && base == 5)) at_ += 4;
    return found;
  }

  Effect jump(Effect effect, size_t size) {
    distance_ = static_cast<int8_t>(bytes_[at_]);  // NOLINT(bugprone-signed-char-misuse)
    if (size == 4) std::memcpy(&distance_, &bytes_[at_], size);
    at_ += size;
    return effect;
  }

  Effect move(bool readsRax, bool writesRax) const {
    if (readsRax || (writesRax && isNarrow_)) return Effect::MayRead;
    return writesRax ? Effect::Overwrites : Effect::None;
  }

  Effect load() {
    const Operands found = operands();
    return move(found.otherIsRax || found.addressUsesRax, found.registerIsRax);
  }

  Effect withImmediate(uint8_t opcode) {
    const Operands found = operands();
    at_ += isOneOf(opcode, "\x80\x83\xc1\xc6") ? 1 : isNarrow_ ? 2 : 4;
    const bool isMove = opcode == 0xc7;
    return move(found.addressUsesRax || (found.otherIsRax && !isMove), found.otherIsRax);
  }

  Effect oneByteEffect(uint8_t opcode) {
    const bool namesRax = (opcode & 7) == 0 && (rex_ & 1) == 0;
    if (opcode == 0xc3) return Effect::Returns;
    if (opcode == 0xe8) return Effect::Overwrites;
    if (opcode == 0xc9 || (opcode == 0x90 && namesRax)) return Effect::None;
    if (opcode == 0xeb || opcode == 0xe9) return jump(Effect::Jumps, opcode == 0xeb ? 1 : 4);
    if ((opcode & 0xf0) == 0x70) return jump(Effect::Branches, 1);
    if ((opcode & 0xf8) == 0x50) return move(namesRax, false);
    if ((opcode & 0xf8) == 0x58) return move(false, namesRax);
    if ((opcode & 0xf8) == 0xb8) {
      at_ += (rex_ & 8) != 0 ? 8 : isNarrow_ ? 2 : 4;
      return move(false, namesRax);
    }
    if (opcode == 0x6a || opcode == 0x68) return jump(Effect::None, opcode == 0x6a ? 1 : 4);
    if (isOneOf(opcode, "\x8b\x8d\x63")) return load();
    if (isOneOf(opcode, "\x80\x81\x83\xc1\xc6\xc7")) return withImmediate(opcode);
    if (!isOneOf(opcode, "\x89\xff\x01\x03\x29\x2b\x31\x33\x39\x3b\x85")) return Effect::MayRead;

    const auto [extension, registerIsRax, otherIsRax, addressUsesRax] = operands();
    if (opcode == 0x89) return move(registerIsRax || addressUsesRax, otherIsRax);
    if (opcode == 0xff) {
      const bool isCall = extension == 2;
      return move(otherIsRax || addressUsesRax || (extension > 2 && extension != 6), isCall);
    }
    if (isOneOf(opcode, "\x31\x33") && registerIsRax && otherIsRax) return move(false, true);
    return move(registerIsRax || otherIsRax || addressUsesRax, false);
  }

  Effect twoByteEffect(uint8_t opcode) {
    if ((opcode & 0xf0) == 0x80) return jump(Effect::Branches, 4);
    if (isOneOf(opcode, "\xb6\xb7\xbe\xbf")) return load();
    if (opcode == 0x1f) {
      operands();
      return Effect::None;
    }
    const bool isVectorOnly =
        isOneOf(opcode, "\x10\x11\x28\x29\x57\x58\x59\x5a\x5c\x5e\x6f\x7f\xd6\xef");
    return isVectorOnly ? move(operands().addressUsesRax, false) : Effect::MayRead;
  }

  const Window& bytes_;
  size_t at_ = 0;
  uint8_t rex_ = 0;
  bool isNarrow_ = false;
  int32_t distance_ = 0;
};

struct Path {
  uint64_t address = 0;
  size_t frame = 0;

  bool operator==(const Path&) const = default;
};

}  // namespace

bool dropsResult(const CodeReader& readCode, std::span<const uint64_t> returnAddresses) {
  if (returnAddresses.empty()) return false;
  std::vector<Path> open = {{returnAddresses[0], 0}};
  std::vector<Path> visited;
  while (!open.empty()) {
    const Path path = open.back();
    open.pop_back();
    if (std::ranges::count(visited, path) != 0) continue;
    visited.push_back(path);
    Window bytes{};
    if (visited.size() > kMaxInstructions ||
        !readCode(path.address, std::as_writable_bytes(std::span(bytes)))) {
      return false;
    }
    const auto [effect, size, distance] = Decoder(bytes).decode();
    const uint64_t next = path.address + size;
    if (effect == Effect::MayRead) return false;
    if (effect == Effect::None || effect == Effect::Branches) open.push_back({next, path.frame});
    if (effect == Effect::Jumps || effect == Effect::Branches) {
      open.push_back({next + distance, path.frame});
    }
    if (effect == Effect::Returns) {
      if (path.frame + 1 == returnAddresses.size()) return false;
      open.push_back({returnAddresses[path.frame + 1], path.frame + 1});
    }
  }
  return true;
}

}  // namespace warpstep::vgpu::runtime
