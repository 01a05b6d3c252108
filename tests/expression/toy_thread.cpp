#include "toy_thread.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace warpstep::debug::expression {

ToyThread::ToyThread() {
  const Type& character = *findBuiltinType("char");
  point_ = {.kind = Type::Kind::Struct,
            .name = "Point",
            .size = 12,
            .members = {{"x", &intType(), 0},
                        {"y", &floatType(), 4},
                        {"low", findBuiltinType("unsigned int"), 8, 0, 3},
                        {"high", &intType(), 8, 3, 7}}};
  mode_ = {.kind = Type::Kind::Enum,
           .name = "Mode",
           .size = 4,
           .isSigned = true,
           .enumerators = {{"Off", 0}, {"On", 1}}};

  const int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const uint32_t point[] = {8, std::bit_cast<uint32_t>(0.5F), 5 | (0x7e << 3)};
  const char text[] = "a\"b\n";
  const uint64_t gridAddress = addMemory("grid", types_.arrayOf(types_.arrayOf(intType(), 3), 2),
                                         std::as_bytes(std::span(grid)));
  addRegister("at", types_.pointerTo(point_),
              addMemory("point", point_, std::as_bytes(std::span(point))));
  addRegister(
      "text", types_.pointerTo(character),
      addMemory("letters", types_.arrayOf(character, sizeof text), std::as_bytes(std::span(text))));
  addRegister("cells", types_.pointerTo(intType()), gridAddress);
  addRegister("none", types_.pointerTo(point_), 0);
  addRegister("count", intType(), 7);
  addRegister("tid", *findBuiltinType("unsigned int"), 3);
  addRegister("ratio", floatType(), std::bit_cast<uint32_t>(0.1F));
  addRegister("mode", mode_, 1);
  variables_.push_back({"later", &intType()});
}

void ToyThread::addRegister(const std::string& name, const Type& type, uint64_t bits) {
  variables_.push_back({name, &type, Storage{}});
  assign(variables_.size() - 1, bits);
}

uint64_t ToyThread::addMemory(const std::string& name, const Type& type,
                              std::span<const std::byte> bytes) {
  const uint64_t address = kMemoryStart + memory_.size();
  memory_.insert(memory_.end(), bytes.begin(), bytes.end());
  variables_.push_back({name, &type, Storage{.address = address}});
  return address;
}

std::optional<Symbol> ToyThread::findLocal(std::string_view name) {
  const auto found = std::ranges::find(variables_, name, &Entry::name);
  if (found == variables_.end()) return std::nullopt;
  return Symbol{found->type, static_cast<size_t>(found - variables_.begin())};
}

std::optional<Symbol> ToyThread::findGlobal(std::string_view name) {
  if (name != "Mode::On") return std::nullopt;
  return Symbol{.type = &mode_, .enumerator = 1};
}

const Type* ToyThread::findType(std::string_view name) {
  return name == "Point" ? &point_ : name == "Mode" ? &mode_ : nullptr;
}

std::vector<std::string> ToyThread::all() {
  std::vector<std::string> names(variables_.size());
  std::ranges::transform(variables_, names.begin(), &Entry::name);
  return names;
}

Storage ToyThread::locate(size_t handle) const {
  if (!variables_[handle].storage) throw NotAssigned(variables_[handle].name);
  return *variables_[handle].storage;
}

void ToyThread::assign(size_t handle, uint64_t bits) const {
  std::memcpy(variables_[handle].storage->bytes.data(), &bits, sizeof bits);
}

bool ToyThread::holds(uint64_t address, size_t size) const {
  return size <= memory_.size() && address - kMemoryStart <= memory_.size() - size;
}

bool ToyThread::read(uint64_t address, std::span<std::byte> into) const {
  if (!holds(address, into.size())) return false;
  std::copy_n(memory_.data() + (address - kMemoryStart), into.size(), into.data());
  return true;
}

bool ToyThread::write(uint64_t address, std::span<const std::byte> bytes) const {
  if (!holds(address, bytes.size())) return false;
  std::ranges::copy(bytes, memory_.data() + (address - kMemoryStart));
  return true;
}

}  // namespace warpstep::debug::expression
