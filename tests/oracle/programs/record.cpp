// Runs every form on a real GPU of compute capability 9.0 or later, and prints the recording.
// Usage: record_oracle forms.txt [RAW]. RAW gets every result, for finding out why one differs.

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/files.h"
#include "forms.h"

namespace warpstep::oracle {
namespace {

constexpr size_t kBufferBytes = 64 * kThreads * sizeof(uint64_t);

/// Calls the CUDA driver, which is loaded at run time so that building needs no GPU.
template <typename... Arguments>
void call(const char* name, Arguments... arguments) {
  static void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) throw Error("there is no CUDA driver");
  const int status = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name))(arguments...);
  if (status != 0) throw Error(fmt::format("{} failed with {}", name, status));
}

/// Returns the raw results.
std::string record(const std::vector<Form>& forms) {
  void* context = nullptr;
  void* module = nullptr;
  call("cuInit", 0);
  call("cuDevicePrimaryCtxRetain", &context, 0);
  call("cuCtxSetCurrent", context);
  call("cuModuleLoadData", &module, moduleOf(forms).c_str());
  std::array<uint64_t, 3> buffers{};
  for (uint64_t& buffer : buffers) call("cuMemAlloc_v2", &buffer, kBufferBytes);
  std::array<void*, 3> arguments = {&buffers[0], &buffers[1], &buffers[2]};

  std::string raw;
  for (size_t index = 0; index < forms.size(); ++index) {
    const Form& form = forms[index];
    const std::vector<uint64_t> inputs = inputsOf(form);
    std::vector<uint64_t> results(form.results.size() * kThreads);
    void* kernel = nullptr;
    call("cuModuleGetFunction", &kernel, module, fmt::format("form{}", index).c_str());
    call("cuMemcpyHtoD_v2", buffers[0], inputs.data(), inputs.size() * sizeof(uint64_t));
    call("cuMemsetD8_v2", buffers[1], 0, kBufferBytes);
    call("cuLaunchKernel", kernel, 1, 1, 1, unsigned{kThreads}, 1, 1, 0, nullptr, arguments.data(),
         nullptr);
    call("cuMemcpyDtoH_v2", results.data(), buffers[1], results.size() * sizeof(uint64_t));
    fmt::print("{}\t{}\n", form.text, summarise(form, results));
    raw.append(reinterpret_cast<const char*>(results.data()), results.size() * sizeof(uint64_t));
  }
  return raw;
}

}  // namespace
}  // namespace warpstep::oracle

int main(int argc, char** argv) {
  using namespace warpstep;
  try {
    if (argc < 2) throw usageError("usage: record_oracle forms.txt [RAW]");
    const std::string raw = oracle::record(oracle::expandForms(readFile(argv[1])));
    if (argc > 2) writeFile(argv[2], raw);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", describe(error));
    return 1;
  }
}
