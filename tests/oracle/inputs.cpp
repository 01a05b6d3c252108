// The values that forms are tried on: every pair of edge values first, then seeded random ones.

#include <array>
#include <bit>
#include <map>
#include <random>

#include "forms.h"

namespace warpstep::oracle {
namespace {

constexpr size_t kEdges = 22;
using Random = std::mt19937_64;

struct FloatFormat {
  unsigned exponentBits;
  unsigned fractionBits;

  uint64_t bias() const { return (uint64_t{1} << (exponentBits - 1)) - 1; }
  uint64_t sign() const { return uint64_t{1} << (exponentBits + fractionBits); }
  uint64_t power(int exponent) const { return (bias() + exponent) << fractionBits; }

  uint64_t edge(size_t index) const {
    const uint64_t normal = uint64_t{1} << fractionBits;
    const uint64_t infinity = sign() - normal;
    const std::array<uint64_t, kEdges / 2> magnitudes = {0,
                                                         1,
                                                         normal - 1,
                                                         normal,
                                                         power(-1),
                                                         power(0),
                                                         power(0) + 1,
                                                         power(1) + normal / 4,
                                                         infinity - 1,
                                                         infinity,
                                                         infinity + normal / 2 + 1};
    return magnitudes[index / 2] | (index % 2 * sign());
  }

  /// Exponents cluster where conversions overflow, and fractions often end in a tie.
  uint64_t any(Random& random) const {
    constexpr std::array<int, 12> kCentres = {0, 0, 0, 3, 7, 15, -15, -24, 31, 63, 127, -126};
    const int exponent = kCentres[random() % kCentres.size()] + static_cast<int>(random() % 5) - 2;
    const unsigned zeros = random() % 2 == 0 ? 0 : random() % (fractionBits + 1);
    const uint64_t bits = random() % (2 * sign() - 1) >> zeros << zeros;
    if (random() % 6 == 0) return bits;
    const uint64_t exponentMask = sign() - (uint64_t{1} << fractionBits);
    return (bits & ~exponentMask) | (power(exponent) & exponentMask);
  }

  /// From -3 to 3.
  uint64_t whole(Random& random) const {
    const std::array<uint64_t, 4> values = {0, power(0), power(1),
                                            power(1) + (uint64_t{1} << (fractionBits - 1))};
    const uint64_t magnitude = values[random() % values.size()];
    return magnitude | (magnitude != 0 ? random() % 2 * sign() : 0);
  }
};

std::optional<FloatFormat> floatFormat(std::string_view kind) {
  if (kind.ends_with("e4m3")) return FloatFormat{4, 3};
  if (kind.ends_with("e5m2")) return FloatFormat{5, 2};
  if (kind.ends_with("bf16")) return FloatFormat{8, 7};
  if (kind.ends_with("f16")) return FloatFormat{5, 10};
  if (kind.ends_with("f32")) return FloatFormat{8, 23};
  if (kind.ends_with("f64")) return FloatFormat{11, 52};
  return std::nullopt;
}

uint64_t integerEdge(unsigned bits, size_t index) {
  const uint64_t top = uint64_t{1} << (bits - 1);
  const uint64_t middle = uint64_t{1} << (bits / 2);
  const std::array<uint64_t, kEdges / 2> values = {0,   1,          2,      6,       127,    128,
                                                   255, middle - 1, middle, top - 2, top - 1};
  return index % 2 == 0 ? values[index / 2] : ~values[index / 2];
}

uint64_t valueOf(std::string_view kind, std::optional<size_t> edge, Random& random) {
  if (kind == "pred") return edge.value_or(random()) % 2;
  if (kind == "lane") return random() % 32;
  if (kind == "count") return random() % 16 == 0 ? 254 + random() % 5 : random() % 67;
  if (kind == "angle") {
    return std::bit_cast<uint32_t>(static_cast<float>(static_cast<int>(random() % 6401) - 3200) /
                                   1024);
  }
  if (kind.ends_with("x2")) {
    kind.remove_suffix(2);
    const uint64_t low = valueOf(kind, edge, random);
    return low | valueOf(kind, std::nullopt, random) << 16;
  }
  if (kind.ends_with("x4")) {
    kind.remove_suffix(2);
    uint64_t bytes = 0;
    for (int count = 0; count < 4; ++count) bytes = bytes << 8 | valueOf(kind, edge, random);
    return bytes;
  }
  if (const auto format = floatFormat(kind)) {
    if (kind.starts_with("whole")) return format->whole(random);
    return edge ? format->edge(*edge) : format->any(random);
  }
  const unsigned bits = kind.ends_with("64") ? 64 : kind.ends_with("32") ? 32 : 16;
  if (edge) return integerEdge(bits, *edge);
  const auto value = static_cast<int64_t>(random());
  const bool isShort = random() % 2 == 0;
  return value >> (64 - bits + (isShort ? random() % bits : 0));
}

/// Which edge value, if any, an input has in a thread.
std::optional<size_t> edgeFor(size_t input, size_t inputs, size_t thread, Random& random) {
  if (inputs == 1) return thread < kEdges ? std::optional(thread) : std::nullopt;
  if (thread >= kEdges * kEdges) return std::nullopt;
  if (input == 0) return thread % kEdges;
  // The skew gives the first few threads many different pairs.
  return input == 1 ? (thread / kEdges + thread * 7) % kEdges : random() % kEdges;
}

}  // namespace

std::vector<uint64_t> inputsOf(const Form& form) {
  static std::map<std::vector<std::string>, std::vector<uint64_t>> made;
  std::vector<uint64_t>& values = made[form.inputs];
  if (!values.empty()) return values;
  Random random(1);
  for (size_t input = 0; input < form.inputs.size(); ++input) {
    for (size_t thread = 0; thread < kThreads; ++thread) {
      const auto edge = edgeFor(input, form.inputs.size(), thread, random);
      values.push_back(valueOf(form.inputs[input], edge, random));
    }
  }
  values.push_back(0);  // No allocation may be empty.
  return values;
}

}  // namespace warpstep::oracle
