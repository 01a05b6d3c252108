#include "base/file_uri.h"

#include <fmt/core.h>

#include <cctype>

#include "base/text.h"

namespace warpstep {

std::string toFileUri(const fs::path& file) {
  std::string uri = "file://";
  for (const char c : file.native()) {
    const auto byte = static_cast<unsigned char>(c);
    const bool isPlain = std::isalnum(byte) != 0 || contains("/-_.~", {&c, 1});
    uri += isPlain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

std::optional<fs::path> fromFileUri(std::string_view uri) {
  for (const std::string_view start : {"file://localhost/", "file:///", "file:/"}) {
    if (!uri.starts_with(start)) continue;
    if (uri.substr(start.size()).starts_with('/')) break;
    std::string path = "/";
    for (size_t at = start.size(); at < uri.size(); ++at) {
      const auto escaped = uri[at] == '%' && at + 2 < uri.size()
                               ? parseInteger<unsigned char>(uri.substr(at + 1, 2), 16)
                               : std::nullopt;
      path += escaped ? static_cast<char>(*escaped) : uri[at];
      if (escaped) at += 2;
    }
    return path;
  }
  return std::nullopt;
}

}  // namespace warpstep
