#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "findings/finding.h"

namespace warpstep::findings {
namespace {

std::string placeOf(const Location& location) {
  std::string text = displayPath(location.file);
  for (const int number : {location.start.line, location.start.column}) {
    if (number > 0) text += ":" + std::to_string(number);
  }
  return text;
}

std::string quotedLine(const Location& location) {
  try {
    const std::string text = readFile(location.file);
    const std::vector<std::string_view> lines = splitLines(text);
    const auto index = static_cast<size_t>(location.start.line - 1);
    if (index >= lines.size()) return {};
    return fmt::format("{:>5} | {}\n", location.start.line, lines[index]);
  } catch (const Error&) {
    return {};  // The message stands without its source.
  }
}

}  // namespace

std::string_view toString(Level level) {
  return level == Level::Error ? "error" : level == Level::Warning ? "warning" : "note";
}

std::string toText(const Finding& finding) {
  std::string text = fmt::format("{}: {}: {} [{}]\n", placeOf(finding.location),
                                 toString(finding.level), finding.message, finding.rule);
  if (finding.level == Level::Note) return text;
  text += quotedLine(finding.location);
  for (const Cause& cause : finding.causes) {
    text += fmt::format("{}: note: {}\n{}", placeOf(cause.location), cause.message,
                        quotedLine(cause.location));
  }
  return text;
}

}  // namespace warpstep::findings
