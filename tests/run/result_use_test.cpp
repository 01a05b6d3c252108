#include "vgpu/runtime/result_use.h"

#include <gtest/gtest.h>

#include <cstring>
#include <random>

namespace warpstep::vgpu::runtime {
namespace {

/// The call returns to the first byte, and its function to `callerAt`.
bool drops(std::vector<uint8_t> code, uint64_t callerAt = 1000, int* reads = nullptr) {
  const size_t size = code.size();
  code.resize(size + 64, 0xcc);
  const auto read = [&](uint64_t address, std::span<std::byte> into) {
    if (reads != nullptr) ++*reads;
    if (address >= size) return false;
    std::memcpy(into.data(), &code[address], into.size());
    return true;
  };
  return dropsResult(read, std::vector<uint64_t>{0, callerAt});
}

TEST(ResultUse, OverwrittenFirst) {
  EXPECT_TRUE(drops({0x48, 0x8b, 0x45, 0xf8}));                 // mov -8(%rbp),%rax
  EXPECT_TRUE(drops({0x31, 0xc0}));                             // xor %eax,%eax
  EXPECT_TRUE(drops({0x48, 0x89, 0xdf, 0xe8, 0, 0, 0, 0}));     // mov %rbx,%rdi; call
  EXPECT_TRUE(drops({0x83, 0x45, 0xfc, 1, 0xb8, 0, 0, 0, 0}));  // addl $1,-4(%rbp); mov $0,%eax
  EXPECT_TRUE(drops({0x41, 0x89, 0xc8, 0x0f, 0xb6, 0x45, 0}));  // mov %ecx,%r8d; movzbl …,%eax
}

TEST(ResultUse, ReadFirst) {
  EXPECT_FALSE(drops({0x85, 0xc0, 0x31, 0xc0}));              // test %eax,%eax
  EXPECT_FALSE(drops({0x89, 0x45, 0xfc, 0x31, 0xc0}));        // mov %eax,-4(%rbp)
  EXPECT_FALSE(drops({0x89, 0xc7, 0xe8, 0, 0, 0, 0}));        // mov %eax,%edi; call
  EXPECT_FALSE(drops({0x83, 0xf8, 2, 0x31, 0xc0}));           // cmp $2,%eax
  EXPECT_FALSE(drops({0x48, 0x8d, 0x04, 0x83, 0x31, 0xc0}));  // lea (%rbx,%rax,4),%rax
}

TEST(ResultUse, FollowsBranchesAndReturns) {
  EXPECT_TRUE(drops({0x74, 2, 0x31, 0xc0, 0x31, 0xc0}));
  EXPECT_FALSE(drops({0x74, 2, 0x31, 0xc0, 0x85, 0xc0}));
  EXPECT_TRUE(drops({0xc9, 0xc3, 0x31, 0xc0}, 2));
  EXPECT_FALSE(drops({0xc9, 0xc3, 0x85, 0xc0}, 2));
  EXPECT_FALSE(drops({0xc3}, 0));
}

TEST(ResultUse, AnyBytesEndWithinTheLimit) {
  const std::vector<uint8_t> likely = {0x90, 0x74, 0xeb, 0xfe, 0x48, 0x89, 0x0f, 0x66, 0xc7, 0, 2};
  std::mt19937 random(4);
  for (int round = 0; round < 20'000; ++round) {
    std::vector<uint8_t> code(100);
    for (uint8_t& byte : code)
      byte = random() % 4 == 0 ? random() : likely[random() % likely.size()];
    int reads = 0;
    drops(code, random() % code.size(), &reads);
    ASSERT_LE(reads, 64);
  }
}

}  // namespace
}  // namespace warpstep::vgpu::runtime
