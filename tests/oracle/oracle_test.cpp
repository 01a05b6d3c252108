// Compares every instruction form with what an H100 gave. With WARPSTEP_ORACLE_RAW set to the raw
// file of the same recording, a failure also shows the inputs whose results differ.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <map>

#include "base/text.h"
#include "forms.h"
#include "support/cases.h"
#include "vgpu/instructions/float_formats.h"
#include "vgpu/launch/debug_launch.h"
#include "vgpu/program/program.h"

namespace warpstep::oracle {
namespace {

using namespace vgpu;

double numberOf(uint64_t bits, const std::string& type) {
  if (type == "f64") return std::bit_cast<double>(bits);
  if (type == "f32") return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return type == "f16" ? Half::widen(bits) : BFloat::widen(bits);
}

bool isClose(const Form& form, uint64_t bits, uint64_t recorded) {
  const double value = numberOf(bits, form.results[0]);
  const double wanted = numberOf(recorded, form.results[0]);
  if (std::isnan(value) || std::isnan(wanted)) return std::isnan(value) && std::isnan(wanted);
  return std::max(bits, recorded) - std::min(bits, recorded) <= form.tolerance->units ||
         std::abs(value - wanted) <= form.tolerance->absolute;
}

bool agrees(const Form& form, const std::vector<uint64_t>& results, std::string_view recorded) {
  if (!form.tolerance) return summarise(form, results) == recorded;
  const std::vector<std::string_view> words = split(recorded, ' ');
  for (size_t thread = 0; thread < kApproximateResults; ++thread) {
    if (!isClose(form, results[thread], parseInteger<uint64_t>(words.at(thread), 16).value()))
      return false;
  }
  return true;
}

std::string differences(const Form& form, const std::vector<uint64_t>& results,
                        size_t firstResult) {
  static const char* path = std::getenv("WARPSTEP_ORACLE_RAW");
  if (path == nullptr) return {};
  static const std::string kRaw = readFile(path);
  const std::vector<uint64_t> inputs = inputsOf(form);
  std::string text;
  for (size_t index = 0, shown = 0; index < results.size() && shown < 4; ++index) {
    uint64_t real = 0;
    std::memcpy(&real, &kRaw.at((firstResult + index) * sizeof real), sizeof real);
    const bool areNans = form.results[index / kThreads] == "f64" &&
                         std::isnan(numberOf(real, "f64")) &&
                         std::isnan(numberOf(results[index], "f64"));
    if (form.tolerance ? isClose(form, results[index], real) : results[index] == real || areNans)
      continue;
    text += "\n ";
    for (size_t input = 0; input < form.inputs.size(); ++input) {
      text += fmt::format(" {:x}", inputs[input * kThreads + index % kThreads]);
    }
    text += fmt::format(" gives {:x}, not {:x}", results[index], real);
    ++shown;
  }
  return text;
}

std::vector<uint64_t> run(const Program& program, size_t index, const Form& form,
                          VectorUnit vectors, bool isDebugged) {
  DeviceMemory& memory = program.memory();
  const std::vector<uint64_t> inputs = inputsOf(form);
  std::vector<uint64_t> results(form.results.size() * kThreads);
  std::vector<uint64_t> buffers;
  for (const size_t count : {inputs.size(), results.size(), kOwnWords * kThreads}) {
    buffers.push_back(memory.allocate(count * sizeof(uint64_t)).value());
  }
  memory.write(buffers[0], std::as_bytes(std::span(inputs)));
  const auto arguments = std::as_bytes(std::span(buffers));
  const LaunchRequest request{.kernel = program.findKernel(fmt::format("form{}", index)),
                              .grid = {1, 1, 1},
                              .block = {kThreads, 1, 1},
                              .arguments = {arguments.begin(), arguments.end()},
                              .vectors = vectors};
  if (isDebugged) {
    DebugLaunch(request).run([](const WarpView&) { return false; });
  } else if (const auto fault = runLaunch(request).fault) {
    ADD_FAILURE() << describe(*fault);
  }
  memory.read(buffers[1], std::as_writable_bytes(std::span(results)));
  for (const uint64_t buffer : buffers) memory.free(buffer);
  return results;
}

TEST(Oracle, EveryFormGivesWhatTheGpuGaveOnEveryVectorUnit) {
  const std::vector<Form> forms = expandForms(readFile(test::testFile("oracle/forms.txt")));
  const std::string recording = readFile(test::testFile("oracle/h100.tsv"));
  std::map<std::string_view, std::string_view> recorded;
  for (const std::string_view line : splitLines(recording)) {
    recorded[split(line, '\t').front()] = split(line, '\t').back();
  }
  DeviceMemory memory({uint64_t{1} << 44, uint64_t{1} << 36}, uint64_t{1} << 30);
  const Program program(memory, {std::make_shared<ptx::Module>(moduleOf(forms))});
  const std::vector<VectorUnit> units = availableVectorUnits();
  ASSERT_GT(forms.size(), 1000);

  size_t firstResult = 0;
  for (size_t index = 0; index < forms.size(); ++index) {
    const Form& form = forms[index];
    ASSERT_TRUE(recorded.contains(form.text)) << form.text << " has not been recorded";
    // The last round is the debugger's, whose code is not optimised.
    for (size_t round = 0; round <= units.size(); ++round) {
      const auto results = run(program, index, form, units[std::min(round, units.size() - 1)],
                               round == units.size());
      if (agrees(form, results, recorded[form.text])) continue;
      ADD_FAILURE() << form.text << " in round " << round
                    << differences(form, results, firstResult);
      break;
    }
    firstResult += form.results.size() * kThreads;
  }
}

}  // namespace
}  // namespace warpstep::oracle
