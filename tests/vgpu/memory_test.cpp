#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <random>

#include "vgpu/instructions/printf_format.h"
#include "vgpu/memory/device_memory.h"

namespace warpstep::vgpu {
namespace {

constexpr AddressRange kRange{uint64_t{1} << 40, uint64_t{1} << 20};

TEST(DeviceMemory, AllocationsStayApartAndZeroedWhenAddressesComeRoundAgain) {
  DeviceMemory memory(kRange, kRange.size);
  std::map<uint64_t, uint64_t> sizes;
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const uint64_t size = 1 + random() % 9000;
    const uint64_t address = memory.allocate(size).value();
    std::byte* bytes = memory.translate(address, size);
    ASSERT_EQ(std::count(bytes, bytes + size, std::byte{0}), size);
    ASSERT_FALSE(memory.find(address - 1) || memory.find(address + size));
    std::memset(bytes, 1, size);
    sizes[address] = size;
    if (sizes.size() < 12) continue;
    const auto node = sizes.extract(std::next(sizes.begin(), random() % sizes.size()));
    bytes = memory.translate(node.key(), node.mapped());
    ASSERT_EQ(std::count(bytes, bytes + node.mapped(), std::byte{1}), node.mapped());
    ASSERT_TRUE(memory.free(node.key()));
    ASSERT_TRUE(memory.nearest(node.key())->isFreed);
  }
}

TEST(DeviceMemory, RefusesWhatDoesNotFitOrIsNotItsOwn) {
  DeviceMemory memory(kRange, 4096);
  const uint64_t address = memory.allocate(4000).value();
  EXPECT_FALSE(memory.allocate(100));
  EXPECT_FALSE(memory.allocate(UINT64_MAX));
  EXPECT_EQ(memory.translate(address + 1, UINT64_MAX), nullptr);
  EXPECT_FALSE(memory.free(address + 4));
  EXPECT_TRUE(memory.free(address));
  EXPECT_FALSE(memory.free(address));
  EXPECT_EQ(memory.bytesInUse(), 0);
}

TEST(DeviceMemory, AFreedMappingOutlivesTheLaunchesThatMayTouchIt) {
  DeviceMemory memory(kRange, 4096);
  auto owner = std::make_shared<std::array<std::byte, 64>>();
  ASSERT_TRUE(memory.map({0x5000, 64}, owner->data(), AllocationKind::Pinned, owner));
  EXPECT_FALSE(memory.map({0x4ff0, 32}, owner->data(), AllocationKind::Pinned, nullptr));
  std::shared_ptr<void> launch = memory.retainMappings();
  memory.free(0x5000);
  EXPECT_EQ(owner.use_count(), 2);
  launch.reset();
  EXPECT_EQ(owner.use_count(), 1);
}

/// A format at address 1, and zeros everywhere else.
class FormatMemory final : public PrintfMemory {
 public:
  explicit FormatMemory(std::string format) : format_(std::move(format)) {}

  uint64_t read(uint64_t address, unsigned /*size*/) const override {
    return address - 1 < format_.size() ? format_[address - 1] : 0;
  }

 private:
  std::string format_;
};

std::string printed(const std::string& format) {
  std::string output;
  formatPrintf(FormatMemory(format), 1, 4096, output);
  return output;
}

TEST(Printf, LeavesWhatIsNoConversionAndBoundsWidths) {
  EXPECT_EQ(printed("%n %y %s %zu %+.1f %"), "%n %y (null) 0 +0.0 %");
  EXPECT_EQ(printed("%99999999999d").size(), 4096);
}

TEST(Printf, AnyFormatGivesBoundedOutput) {
  constexpr std::string_view kCharacters = "%%%%*.-+ #0199hlLzdufsgcpnx$";
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string format(random() % 12, ' ');
    for (char& character : format) character = kCharacters[random() % kCharacters.size()];
    ASSERT_LE(printed(format).size(), format.size() * 4096) << format;
  }
}

}  // namespace
}  // namespace warpstep::vgpu
