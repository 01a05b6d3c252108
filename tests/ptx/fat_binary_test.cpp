#include "ptx/fat_binary.h"

#include <gtest/gtest.h>
#include <lz4.h>
#include <zstd.h>

#include <cstring>
#include <random>

#include "base/error.h"

namespace warpstep::ptx {
namespace {

using Compression = FatEntry::Compression;

template <typename Value>
void put(std::string& bytes, size_t offset, Value value) {
  std::memcpy(bytes.data() + offset, &value, sizeof value);
}

std::string pack(const std::string& text, Compression compression) {
  if (compression == Compression::None) return text;
  std::string packed(text.size() * 2 + 100, '\0');
  packed.resize(compression == Compression::Lz4
                    ? LZ4_compress_default(text.data(), packed.data(), text.size(), packed.size())
                    : ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  return packed;
}

std::string ptxEntry(const std::string& text, uint32_t architecture, Compression compression) {
  std::string payload = pack(text, compression);
  std::string header(64, '\0');
  put<uint16_t>(header, 0, 1);
  put<uint32_t>(header, 4, header.size());
  put<uint32_t>(header, 16, payload.size());
  payload.resize((payload.size() + 8) / 8 * 8);
  put<uint64_t>(header, 8, payload.size());
  put(header, 28, architecture);
  if (compression != Compression::None) {
    put<uint64_t>(header, 40, compression == Compression::Lz4 ? 0x2000 : 0x8000);
  }
  put<uint64_t>(header, 56, text.size());
  return header + payload;
}

std::string fatBinary(const std::string& entries) {
  std::string header(kFatBinaryHeaderSize, '\0');
  put<uint32_t>(header, 0, 0xba55ed50);
  put<uint16_t>(header, 6, header.size());
  put<uint64_t>(header, 8, entries.size());
  return header + entries;
}

std::string randomText(std::mt19937& random) {
  std::string text(1 + random() % 600, ' ');
  for (char& c : text) c = static_cast<char>('a' + random() % 4);
  return text;
}

TEST(FatBinary, AnyTextSurvivesEveryCompression) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const std::string text = randomText(random);
    const std::string bytes = fatBinary(ptxEntry(text, 80, Compression(round % 3)));
    const std::vector<FatEntry> entries = readFatBinary(bytes);
    ASSERT_EQ(entries.size(), 1);
    ASSERT_EQ(unpack(entries[0]), text);
  }
}

TEST(FatBinary, DamageIsAnErrorOrHarmless) {
  std::mt19937 random(2);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = fatBinary(ptxEntry(randomText(random), 75, Compression(round % 3)) +
                                  ptxEntry(randomText(random), 90, Compression::Zstd));
    for (int hit = 0; hit < 3; ++hit) bytes[random() % 110] = static_cast<char>(random());
    if (round % 7 == 0) bytes.resize(random() % bytes.size());
    try {
      for (const std::string_view binary : splitFatBinaries(bytes)) {
        for (const FatEntry& entry : readFatBinary(binary)) {
          ASSERT_LE(unpack(entry).size(), entry.unpackedSize);
        }
      }
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(FatBinary, RefusesWhatExceedsItsLimits) {
  std::string entry = ptxEntry("x", 75, Compression::Zstd);
  std::string many;
  for (size_t count = 0; count <= kMaxFatBinaryEntries; ++count) many += entry;
  EXPECT_THROW(readFatBinary(fatBinary(many)), Error);

  put<uint64_t>(entry, 56, kMaxFatBinarySize + 1);
  const std::string huge = fatBinary(entry);
  EXPECT_THROW(unpack(readFatBinary(huge).at(0)), Error);
}

TEST(FatBinary, ChoosesTheNewestPtxThatTheCardRuns) {
  const std::string bytes =
      fatBinary(ptxEntry("old", 75, Compression::None) + ptxEntry("new", 90, Compression::None));
  const std::vector<FatEntry> entries = readFatBinary(bytes);
  EXPECT_EQ(unpack(*choosePtx(entries)), "new");
  EXPECT_EQ(unpack(*choosePtx(entries, 86)), "old");
  EXPECT_FALSE(choosePtx(entries, 70));
}

TEST(FatBinary, KnowsWhichCudaBroughtAPtxVersion) {
  EXPECT_EQ(cudaVersionOfPtx(78), 11080);
  EXPECT_EQ(cudaVersionOfPtx(84), 12040);
  EXPECT_EQ(cudaVersionOfPtx(87), 12080);
  EXPECT_EQ(cudaVersionOfPtx(90), 13000);
}

}  // namespace
}  // namespace warpstep::ptx
