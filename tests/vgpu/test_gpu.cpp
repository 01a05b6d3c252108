#include "test_gpu.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "support/cases.h"

namespace warpstep::vgpu {

std::shared_ptr<const ptx::Module> compiledProgram(const std::string& file, Build build,
                                                   const std::vector<std::string>& flags) {
  static std::map<std::pair<std::string, Build>, std::shared_ptr<const ptx::Module>> modules;
  std::shared_ptr<const ptx::Module>& module = modules[{file, build}];
  if (!module) {
    std::vector<std::string> all = {"-ptx", "-arch=sm_80",
                                    build == Build::Debug ? "-G" : "-lineinfo"};
    all.insert(all.end(), flags.begin(), flags.end());
    module = std::make_shared<ptx::Module>(
        readFile(test::compileWithNvcc(test::testFile("vgpu/programs/" + file), all)));
  }
  return module;
}

std::shared_ptr<const ptx::Module> moduleOf(const std::string& text) {
  return std::make_shared<ptx::Module>(".version 8.5\n.target sm_90\n.address_size 64\n" + text);
}

LaunchRequest TestGpu::request(const std::string& kernel, uint32_t blocks, uint32_t threads,
                               const std::vector<uint64_t>& arguments) {
  LaunchRequest launch{.kernel = program.findKernel(kernel),
                       .grid = {blocks, 1, 1},
                       .block = {threads, 1, 1},
                       .print = [this](std::string_view text) { output += text; }};
  if (launch.kernel == nullptr) throw std::invalid_argument("no kernel " + kernel);
  launch.arguments.resize(launch.kernel->argumentBytes());
  for (size_t index = 0; index < arguments.size(); ++index) {
    const ParameterSlot slot = launch.kernel->parameters().at(index);
    std::memcpy(&launch.arguments[slot.offset], &arguments[index], std::min(slot.size, 8U));
  }
  return launch;
}

std::optional<Fault> runToEnd(const LaunchRequest& request, bool isDebugged) {
  if (!isDebugged) return runLaunch(request).fault;
  DebugLaunch launch(request);
  launch.run([](const WarpView&) { return false; });
  return launch.fault();
}

std::string faultText(const std::optional<Fault>& fault) {
  return fault ? describe(*fault) : std::string();
}

CodePoint markedPoint(const Program& program, const std::string& file, const std::string& marker) {
  const uint32_t line = test::lineOf(test::testFile("vgpu/programs/" + file), marker);
  const ptx::Module& module = *program.modules().front();
  for (const ptx::Function& function : module.functions()) {
    for (const ptx::LineEntry& entry : function.body().lines) {
      if (entry.location.line == line && module.fileName(entry.location.file).ends_with(file)) {
        return {&function, entry.instruction};
      }
    }
  }
  throw std::invalid_argument("no code at " + marker);
}

}  // namespace warpstep::vgpu
