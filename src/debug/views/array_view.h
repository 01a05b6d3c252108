#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/files.h"
#include "debug/views/array_layout.h"
#include "debug/views/readable_memory.h"

namespace warpstep::debug {

struct ArrayWindow {
  static constexpr uint64_t kMostElements = 65'536;

  uint64_t firstRow = 0;
  uint64_t firstColumn = 0;
  uint64_t rows = 0;
  uint64_t columns = 0;
};

/// The elements of the window that lie within the array, as text; empty where memory is unreadable.
std::vector<std::vector<std::string>> readArrayPage(const ArrayLayout& layout,
                                                    const MemoryReader& read, ArrayWindow window);

/// A pass over a whole array, which throws Error at the first element that cannot be read.
struct ArrayScan {
  ArrayLayout layout;
  MemoryReader read;
  std::stop_token cancel;
  std::function<void(int percent)> onProgress;
};

struct ArraySummary {
  static constexpr uint64_t kMostTilesASide = 128;

  struct Element {
    std::string value;
    uint64_t row = 0;
    uint64_t column = 0;
  };

  std::optional<Element> minimum;  ///< Of the finite elements, like `maximum` and `mean`.
  std::optional<Element> maximum;
  std::optional<Element> firstNan;
  std::optional<Element> firstInfinity;
  double mean = 0;
  uint64_t nans = 0;
  uint64_t infinities = 0;

  /// The whole array in small. A tile is the mean of its elements, but NaN or infinite if one is,
  /// and nothing past the end of a short last row.
  std::vector<std::vector<std::optional<double>>> tiles;
  uint64_t rowsPerTile = 1;
  uint64_t columnsPerTile = 1;
};

ArraySummary summariseArray(const ArrayScan& scan);

/// Writes NumPy's format if the name ends in .npy, with bfloat16 widened to float32, and CSV if in
/// .csv. A failure leaves an existing file as it was.
void exportArray(const ArrayScan& scan, const fs::path& file);

}  // namespace warpstep::debug
