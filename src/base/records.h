#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace warpstep {

/// A row of one of warpstep's private cache files. A field holds any bytes but NUL, so paths and
/// arguments that are not UTF-8 survive, which they would not in JSON.
using Record = std::vector<std::string>;

std::string encodeRecords(const std::vector<Record>& records);

/// Empty if `bytes` is damaged or cut short. Nothing nests, and the result is no larger than the
/// input.
std::vector<Record> decodeRecords(std::string_view bytes);

/// Empty if the file is missing or damaged: a cache is then simply filled again.
std::vector<Record> readRecords(const fs::path& file);

void writeRecords(const fs::path& file, const std::vector<Record>& records);

}  // namespace warpstep
