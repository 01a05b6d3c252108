#include "toolchain/gpus.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "base/file_stamps.h"
#include "base/text.h"
#include "toolchain/probing.h"

namespace warpstep::toolchain {
namespace {

// From cuda.h, which warpstep must build without.
constexpr int kStubLibrary = 34;
constexpr int kNoDevice = 100;
constexpr int kDriverMismatch = 803;
constexpr int kMajorAttribute = 75;
constexpr int kMinorAttribute = 76;

constexpr unsigned kDriverLimitSeconds = 60;
constexpr const char* kNoDriver = "no NVIDIA driver is installed";

// An answer is a record: whether it lasts, the driver's version, why there is no GPU (or, with
// GPUs, what the driver lacks), and then each GPU's name and architecture.
constexpr size_t kHeaderFields = 3;
constexpr const char* kDebuggerLibrary = "libcudadebugger.so.1";
constexpr const char* kLasting = "lasting";
constexpr const char* kPassing = "passing";

template <typename... Arguments>
int callDriver(void* driver, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(::dlsym(driver, name));
  return function != nullptr ? function(arguments...) : kStubLibrary;
}

std::string whyNoDevice() {
  if (std::getenv("CUDA_VISIBLE_DEVICES") == nullptr) return "the NVIDIA driver sees no GPU";
  return fmt::format("CUDA_VISIBLE_DEVICES={} leaves no GPU visible",
                     shellQuote(environmentValue("CUDA_VISIBLE_DEVICES")));
}

/// Older drivers have it built in.
bool lacksDebuggerLibrary(void* driver, int version) {
  constexpr int kFirstToNeedIt = 12000;
  Dl_info library{};
  if (version < kFirstToNeedIt || ::dladdr(::dlsym(driver, "cuInit"), &library) == 0) return false;
  const std::string folders =
      fs::path(library.dli_fname).parent_path().string() +
      ":/usr/lib/x86_64-linux-gnu:/usr/lib64:/usr/lib:" + environmentValue("LD_LIBRARY_PATH");
  for (const fs::path folder : split(folders, ':')) {
    if (isFile(folder / kDebuggerLibrary)) return false;
  }
  return !isFile("/etc/ld.so.cache") || !contains(readFile("/etc/ld.so.cache"), kDebuggerLibrary);
}

Record askDriver() {
  void* driver = ::dlopen("libcuda.so.1", RTLD_LAZY);
  const int status = driver != nullptr ? callDriver(driver, "cuInit", 0U) : kStubLibrary;
  if (status == kStubLibrary) return {kLasting, "0", kNoDriver};

  int version = 0;
  int count = 0;
  callDriver(driver, "cuDriverGetVersion", &version);
  if (status == 0) callDriver(driver, "cuDeviceGetCount", &count);
  if (status == kDriverMismatch) {
    return {kPassing, std::to_string(version),
            "the NVIDIA driver's library and kernel module differ (restart after an update)"};
  }
  if (status != 0 && status != kNoDevice) {
    return {kPassing, std::to_string(version),
            fmt::format("the NVIDIA driver does not start (CUDA error {})", status)};
  }
  Record answer = {kLasting, std::to_string(version), count == 0 ? whyNoDevice() : ""};
  if (count > 0 && lacksDebuggerLibrary(driver, version)) answer[2] = kDebuggerLibrary;
  for (int index = 0; index < count; ++index) {
    int device = 0;
    int major = 0;
    int minor = 0;
    std::array<char, 256> name{};
    callDriver(driver, "cuDeviceGet", &device, index);
    callDriver(driver, "cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    callDriver(driver, "cuDeviceGetAttribute", &major, kMajorAttribute, device);
    callDriver(driver, "cuDeviceGetAttribute", &minor, kMinorAttribute, device);
    answer.emplace_back(name.data());
    answer.push_back(std::to_string(major * 10 + minor));
  }
  return answer;
}

/// In a child, so that the driver's threads and handles never enter warpstep, and a driver that
/// hangs or crashes only costs the GPU.
Record askDriverInChild() {
  Pipe pipe = makePipe();
  const pid_t child = ::fork();
  if (child < 0) throw systemError("cannot start a process");
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::alarm(kDriverLimitSeconds);
    writeAll(pipe.writer.get(), encodeRecords({askDriver()}));
    ::_exit(0);
  }
  pipe.writer.reset();
  std::string bytes;
  while (decodeRecords(bytes).empty() && readSome(pipe.reader.get(), bytes)) {
  }
  while (::waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  const std::vector<Record> answers = decodeRecords(bytes);
  return answers.empty() ? Record{kPassing, "0", "the NVIDIA driver does not answer"} : answers[0];
}

/// All that the driver's answer depends on, read without loading it.
Record machineState() {
  Record state = {stampOf("/etc/ld.so.cache"), std::to_string(::getuid())};
  for (const char* file : {"/proc/sys/kernel/random/boot_id", "/proc/driver/nvidia/version"}) {
    state.push_back(::access(file, R_OK) == 0 ? readFile(file) : "");
  }
  for (const char* variable : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "LD_LIBRARY_PATH",
                               "NVIDIA_VISIBLE_DEVICES", "SLURM_JOB_ID"}) {
    state.push_back(std::getenv(variable) != nullptr ? "=" + environmentValue(variable) : "");
  }
  for (const fs::path& device : listFolder("/dev")) {
    const std::string name = device.filename();
    if (!name.starts_with("nvidia") && name != "dxg") continue;
    state.push_back(name + (::access(device.c_str(), W_OK) == 0 ? "" : " denied"));
  }
  return state;
}

GpuSurvey survey() {
  Record answer;
  const Record kept = remember("gpus", machineState(), [&] {
    answer = askDriverInChild();
    return answer[0] == kLasting ? answer : Record{};
  });
  if (kept.size() >= kHeaderFields) answer = kept;
  if (answer.empty()) answer = askDriverInChild();

  GpuSurvey result{.driverVersion = parseInteger<int>(answer[1]).value_or(0),
                   .lacksDebuggerLibrary = answer[2] == kDebuggerLibrary};
  if (answer.size() == kHeaderFields) result.whyNone = answer[2];
  for (size_t at = kHeaderFields; at + 1 < answer.size(); at += 2) {
    result.gpus.push_back({static_cast<int>(result.gpus.size()), answer[at],
                           parseInteger<int>(answer[at + 1]).value_or(0)});
  }
  return result;
}

}  // namespace

const GpuSurvey& surveyGpus() {
  static const GpuSurvey result = survey();
  return result;
}

}  // namespace warpstep::toolchain
