#include "debug/finding_stops.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "findings/rules.h"

namespace warpstep::debug {

std::vector<findings::Rule> stoppingRules() {
  std::vector<findings::Rule> rules;
  for (const findings::Rule& rule : findings::checkRules()) {
    if (!isOneOf(rule.id, {"leak", "kernel-fault", "host-crash"})) rules.push_back(rule);
  }
  return rules;
}

void switchRules(Options& options, std::span<const std::string> rules, bool stop) {
  std::vector<std::string> known;
  for (const findings::Rule& rule : stoppingRules()) known.emplace_back(rule.id);
  for (const std::string& rule : rules) {
    if (holds(known, rule)) continue;
    throw usageError(fmt::format("`{}` is not a rule", rule),
                     "The rules are " + join(known, ", ") + ".");
  }
  for (const std::string& rule : rules) {
    std::erase(options.passedRules, rule);
    if (!stop) options.passedRules.push_back(rule);
  }
}

bool stopsOn(const Options& options, std::string_view rule) {
  return !holds(options.passedRules, rule);
}

bool stopsOn(const Options& options, const vgpu::FailedCall& failed) {
  return options.onApiError == OnApiError::Stop ||
         (options.stopsAtDroppedFailures && failed.isDropped && stopsOn(options, "api-error"));
}

run::SourceMapper sourceMapperOf(const Options& options) {
  return std::bind_front(mapped, options.sourceMap);
}

Fault faultOf(const findings::Finding& finding) {
  return {finding.rule, toDescription(finding)};
}

Fault faultOf(const vgpu::FailedCall& failed) {
  const std::string why = failed.explanation.empty() ? "" : ": " + failed.explanation;
  return {"api-error", fmt::format("{} failed with {}{}", failed.name, failed.error, why)};
}

Fault hostAccessTo(const vgpu::DeviceAddress& address, const Options& options) {
  findings::Finding finding{.rule = "host-access",
                            .message = "the host touches " + address.description,
                            .cure = address.cure};
  run::Reports(sourceMapperOf(options)).addCause(finding, address.allocatedAt, "allocated here");
  return faultOf(finding);
}

}  // namespace warpstep::debug
