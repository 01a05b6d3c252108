#include "debug/views/array_view.h"

#include <fmt/core.h>

#include <cmath>

#include "base/error.h"

namespace warpstep::debug {
namespace {

/// Large enough to hide the cost of asking gdb, small enough for progress and cancelling.
constexpr uint64_t kBytesPerRead = uint64_t{1} << 20;
/// An export is made in memory first.
constexpr uint64_t kMostExportedElements = uint64_t{1} << 28;

using RunVisitor = std::function<void(uint64_t row, uint64_t column, std::string_view bytes)>;

/// Visits all elements in order, in runs that never span rows.
void forEachRun(const ArrayScan& scan, const RunVisitor& visit) {
  const ArrayLayout& layout = scan.layout;
  const size_t size = layout.type.size;
  const uint64_t end = layout.addressOf(layout.rows - 1, layout.lengthOfRow(layout.rows - 1));
  std::string buffer;
  uint64_t bufferStart = 0;
  for (uint64_t row = 0; row < layout.rows; ++row) {
    for (uint64_t column = 0; column < layout.lengthOfRow(row);) {
      const uint64_t address = layout.addressOf(row, column);
      if (address < bufferStart || address + size > bufferStart + buffer.size()) {
        if (scan.cancel.stop_requested()) throw interruptedError();
        const uint64_t done = row * layout.columns + column;
        if (scan.onProgress) scan.onProgress(static_cast<int>(done * 100 / layout.count));
        bufferStart = address;
        buffer = readWhatIsReadable(scan.read, address,
                                    std::min(kBytesPerRead, std::max(end - address, size)));
      }
      const uint64_t offset = address - bufferStart;
      const uint64_t count =
          std::min(layout.lengthOfRow(row) - column, (buffer.size() - offset) / size);
      if (count == 0) {
        throw Error(fmt::format("row {}, column {} is not readable memory", row, column),
                    "Give fewer rows or columns.");
      }
      visit(row, column, std::string_view(buffer).substr(offset, count * size));
      column += count;
    }
  }
}

class Summariser {
 public:
  explicit Summariser(const ArrayLayout& layout) : layout_(layout) {
    constexpr uint64_t kSide = ArraySummary::kMostTilesASide;
    summary_.rowsPerTile = (layout.rows + kSide - 1) / kSide;
    summary_.columnsPerTile = (layout.columns + kSide - 1) / kSide;
    tiles_.assign((layout.rows - 1) / summary_.rowsPerTile + 1,
                  std::vector<Tile>((layout.columns - 1) / summary_.columnsPerTile + 1));
  }

  void add(uint64_t row, uint64_t column, std::string_view bytes) {
    std::vector<Tile>& tiles = tiles_[row / summary_.rowsPerTile];
    for (size_t at = 0; at < bytes.size(); at += layout_.type.size, ++column) {
      const double value = layout_.type.number(&bytes[at]);
      const auto element = [&] {
        return ArraySummary::Element{layout_.type.text(&bytes[at]), row, column};
      };
      Tile& tile = tiles[column / summary_.columnsPerTile];
      // Infinities of both signs must not add up to NaN.
      if (!std::isinf(value) || !std::isinf(tile.sum)) tile.sum += value;
      ++tile.count;
      if (std::isnan(value)) {
        if (summary_.nans++ == 0) summary_.firstNan = element();
      } else if (std::isinf(value)) {
        if (summary_.infinities++ == 0) summary_.firstInfinity = element();
      } else {
        sum_ += value;
        if (value < least_.value) least_ = {value, row, column, std::string(bytes.substr(at, 8))};
        if (value > most_.value) most_ = {value, row, column, std::string(bytes.substr(at, 8))};
      }
    }
  }

  ArraySummary finish() {
    if (const uint64_t finite = layout_.count - summary_.nans - summary_.infinities; finite > 0) {
      summary_.mean = sum_ / static_cast<double>(finite);
      summary_.minimum = {layout_.type.text(least_.bytes.data()), least_.row, least_.column};
      summary_.maximum = {layout_.type.text(most_.bytes.data()), most_.row, most_.column};
    }
    for (const std::vector<Tile>& row : tiles_) {
      auto& means = summary_.tiles.emplace_back();
      for (const auto& [sum, count] : row) {
        means.push_back(count > 0 ? std::optional(sum / static_cast<double>(count)) : std::nullopt);
      }
    }
    return summary_;
  }

 private:
  struct Tile {
    double sum = 0;
    uint64_t count = 0;
  };
  struct Extreme {
    double value;
    uint64_t row = 0;
    uint64_t column = 0;
    std::string bytes;
  };

  const ArrayLayout& layout_;
  ArraySummary summary_;
  std::vector<std::vector<Tile>> tiles_;
  double sum_ = 0;
  Extreme least_{INFINITY};
  Extreme most_{-INFINITY};
};

std::string csvOf(const ArrayScan& scan) {
  const ArrayLayout& layout = scan.layout;
  std::string text;
  forEachRun(scan, [&](uint64_t row, uint64_t column, std::string_view bytes) {
    for (size_t at = 0; at < bytes.size(); at += layout.type.size) {
      text += layout.type.text(&bytes[at]);
      text += ++column == layout.lengthOfRow(row) ? '\n' : ',';
    }
  });
  return text;
}

std::string npyHeader(const ArrayLayout& layout) {
  using Kind = ElementType::Kind;
  const Kind kind = layout.type.kind;
  const bool isMatrix = layout.rows > 1 && layout.count == layout.rows * layout.columns;
  std::string fields =
      fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}), }}",
                  kind == Kind::Signed ? 'i' : (kind == Kind::Unsigned ? 'u' : 'f'),
                  kind == Kind::BrainFloat ? 4 : layout.type.size,
                  isMatrix ? fmt::format("{}, {}", layout.rows, layout.columns)
                           : fmt::format("{},", layout.count));
  // The magic, version 1.0 and the length of the fields, which pad the header to 128 bytes.
  constexpr std::string_view kStart("\x93NUMPY\x01\x00\x76\x00", 10);
  fields.resize(128 - kStart.size() - 1, ' ');
  return std::string(kStart) + fields + '\n';
}

std::string npyOf(const ArrayScan& scan) {
  std::string content = npyHeader(scan.layout);
  forEachRun(scan, [&](uint64_t /*row*/, uint64_t /*column*/, std::string_view bytes) {
    if (scan.layout.type.kind != ElementType::Kind::BrainFloat) {
      content += bytes;
      return;
    }
    for (size_t at = 0; at < bytes.size(); at += 2) content.append(2, '\0') += bytes.substr(at, 2);
  });
  return content;
}

}  // namespace

std::vector<std::vector<std::string>> readArrayPage(const ArrayLayout& layout,
                                                    const MemoryReader& read, ArrayWindow window) {
  if (window.columns == 0 || window.rows > ArrayWindow::kMostElements / window.columns) {
    throw usageError(fmt::format("a page holds from 1 to {} elements", ArrayWindow::kMostElements));
  }
  const size_t size = layout.type.size;
  std::vector<std::vector<std::string>> page;
  for (uint64_t row = window.firstRow; row < layout.rows && page.size() < window.rows; ++row) {
    const uint64_t length = layout.lengthOfRow(row);
    std::vector<std::string>& texts =
        page.emplace_back(std::min(window.columns, length - std::min(length, window.firstColumn)));
    const std::string bytes =
        readWhatIsReadable(read, layout.addressOf(row, window.firstColumn), texts.size() * size);
    for (size_t i = 0; i < bytes.size() / size; ++i) texts[i] = layout.type.text(&bytes[i * size]);
  }
  return page;
}

ArraySummary summariseArray(const ArrayScan& scan) {
  Summariser summariser(scan.layout);
  forEachRun(scan, std::bind_front(&Summariser::add, &summariser));
  return summariser.finish();
}

void exportArray(const ArrayScan& scan, const fs::path& file) {
  const bool isNpy = file.extension() == ".npy";
  if (!isNpy && file.extension() != ".csv") {
    throw usageError("cannot tell the format of " + file.string(), "End it in .csv or .npy.");
  }
  if (scan.layout.count > kMostExportedElements) {
    throw usageError("an export holds at most 2^28 elements", "Give fewer rows or columns.");
  }
  writeFile(file, isNpy ? npyOf(scan) : csvOf(scan));
}

}  // namespace warpstep::debug
