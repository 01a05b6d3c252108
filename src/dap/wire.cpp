#include "dap/wire.h"

#include <fmt/core.h>

#include <array>
#include <cctype>

#include "base/text.h"

namespace warpstep::dap {
namespace {

constexpr std::string_view kFileScheme = "file://";

std::string toUri(const std::string& path) {
  std::string uri(kFileScheme);
  for (const unsigned char c : path) {
    const bool isPlain = std::isalnum(c) != 0 || c == '/' || c == '.' || c == '-' || c == '_';
    uri += isPlain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return uri;
}

std::string fromUri(std::string_view uri) {
  std::string path;
  for (size_t i = kFileScheme.size(); i < uri.size(); ++i) {
    const auto byte =
        uri[i] == '%' ? parseInteger<uint8_t>(uri.substr(i + 1, 2), 16) : std::nullopt;
    path += byte ? static_cast<char>(*byte) : uri[i];
    if (byte) i += 2;
  }
  return path;
}

}  // namespace

Json toJson(Dim3 value) {
  return Json::arrayOf(std::array{value.x, value.y, value.z});
}

Json toJson(const GpuThread& thread) {
  return {{"block", toJson(thread.block)}, {"thread", toJson(thread.thread)}};
}

Dim3 dim3From(const Json& value) {
  std::vector<Json> parts = value.isArray() ? value.items() : std::vector<Json>();
  if (parts.empty() || parts.size() > 3) value.reject("a list such as [3,2,0]");
  parts.resize(3, 0);
  const auto part = [&](int i) { return static_cast<uint32_t>(parts[i].integer(0, UINT32_MAX)); };
  return {part(0), part(1), part(2)};
}

GpuThread gpuThreadFrom(const Json& value, const GpuThread& current) {
  return {value["block"].isNull() ? current.block : dim3From(value["block"]),
          value["thread"].isNull() ? current.thread : dim3From(value["thread"])};
}

uint64_t addressFrom(const Json& reference, const Json& offset) {
  const std::string text = reference.text();
  const auto start = parseInteger<uint64_t>(text, text.starts_with("0x") ? 16 : 10);
  if (!start) reference.reject("an address");
  return *start + (offset.isNull() ? 0 : offset.integer(INT64_MIN, INT64_MAX));
}

fs::path Sources::fileFrom(const std::string& clientPath) {
  fs::path spelt = clientPath.starts_with(kFileScheme) ? fromUri(clientPath) : clientPath;
  // The debugger takes a relative path that leads nowhere as the tail of a path.
  if (std::error_code ignored; spelt.is_relative() && !fs::exists(spelt, ignored)) return spelt;
  fs::path file = resolvePath(spelt);
  if (spelt.is_relative()) return file;
  spelt = spelt.lexically_normal();
  spellings_[file] = spelt;
  for (fs::path folder = spelt.parent_path(); resolvePath(folder) != folder;
       folder = folder.parent_path()) {
    spellings_.emplace(resolvePath(folder), folder);
  }
  return file;
}

int Sources::lineFrom(const Json& line) const {
  return static_cast<int>(line.integer(traits_.firstLine, INT32_MAX - 1)) + 1 - traits_.firstLine;
}

Json Sources::source(const fs::path& file) const {
  fs::path spelt = file;
  for (fs::path known = file; known.has_relative_path(); known = known.parent_path()) {
    const auto found = spellings_.find(known);
    if (found == spellings_.end()) continue;
    spelt = relocated(file, known, found->second);
    break;
  }
  return {{"name", spelt.filename().string()},
          {"path", traits_.pathsAreUris ? toUri(spelt) : spelt.string()}};
}

}  // namespace warpstep::dap
