#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "vgpu/launch/debug_launch.h"
#include "vgpu/program/program.h"

namespace warpstep::vgpu {

enum class Build : uint8_t { Debug, Optimised };

/// The PTX of a file in tests/vgpu/programs. Each is compiled and parsed once.
std::shared_ptr<const ptx::Module> compiledProgram(const std::string& file, Build build,
                                                   const std::vector<std::string>& flags = {});

/// A module of `text` after the usual header.
std::shared_ptr<const ptx::Module> moduleOf(const std::string& text);

/// A virtual GPU with one program loaded.
class TestGpu {
 public:
  explicit TestGpu(Program::Modules modules) : program(memory, std::move(modules)) {}
  TestGpu(const std::string& file, Build build) : TestGpu({compiledProgram(file, build)}) {}

  template <typename T>
  uint64_t upload(const std::vector<T>& values) {
    const uint64_t address = zeros<T>(values.size());
    memory.write(address, std::as_bytes(std::span(values)));
    return address;
  }

  template <typename T>
  uint64_t zeros(size_t count) {
    return memory.allocate(count * sizeof(T)).value();
  }

  /// All of an allocation.
  template <typename T>
  std::vector<T> download(uint64_t address) const {
    std::vector<T> values(memory.find(address).value().range.size / sizeof(T));
    memory.read(address, std::as_writable_bytes(std::span(values)));
    return values;
  }

  /// Each argument is cut to the size of its parameter. What the kernel prints goes to `output`.
  LaunchRequest request(const std::string& kernel, uint32_t blocks, uint32_t threads,
                        const std::vector<uint64_t>& arguments);

  DeviceMemory memory{{uint64_t{1} << 44, uint64_t{1} << 36}, uint64_t{1} << 30};
  Program program;
  std::string output;
};

/// Runs a launch on the fast path or, to its end, under the debugger's schedule.
std::optional<Fault> runToEnd(const LaunchRequest& request, bool isDebugged = false);

/// The fault's description; empty without one.
std::string faultText(const std::optional<Fault>& fault);

/// The first instruction of the line that is marked `// <marker>` in a test program.
CodePoint markedPoint(const Program& program, const std::string& file, const std::string& marker);

}  // namespace warpstep::vgpu
