#include "base/records.h"

#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

namespace warpstep {
namespace {

constexpr std::string_view kEnd = "end";

}  // namespace

std::string encodeRecords(const std::vector<Record>& records) {
  std::string bytes;
  for (const Record& record : records) {
    bytes += std::to_string(record.size()) + '\0';
    for (const std::string& field : record) bytes += field + '\0';
  }
  return bytes + std::string(kEnd);
}

std::vector<Record> decodeRecords(std::string_view bytes) {
  const std::vector<std::string_view> fields = split(bytes, '\0');
  if (fields.back() != kEnd) return {};
  std::vector<Record> records;
  const auto end = fields.end() - 1;
  for (auto at = fields.begin(); at != end;) {
    const std::optional<uint32_t> count = parseInteger<uint32_t>(*at++);
    if (!count || *count > end - at) return {};
    records.emplace_back(at, at + *count);
    at += *count;
  }
  return records;
}

std::vector<Record> readRecords(const fs::path& file) {
  if (::access(file.c_str(), R_OK) != 0) return {};
  try {
    return decodeRecords(readFile(file));
  } catch (const Error&) {
    return {};
  }
}

void writeRecords(const fs::path& file, const std::vector<Record>& records) {
  writeFile(file, encodeRecords(records));
}

}  // namespace warpstep
