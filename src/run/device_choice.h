#pragma once

#include <string>
#include <string_view>

#include "base/files.h"
#include "base/process.h"

namespace warpstep::run {

/// What `--device` asks for.
struct DeviceRequest {
  enum class Kind { Auto, Gpu, Virtual };

  Kind kind = Kind::Auto;
  int gpuIndex = -1;  ///< N of `gpu:N`.

  /// Reads auto, gpu, gpu:N or virtual. Throws a usage error for anything else.
  static DeviceRequest parse(std::string_view text);
};

struct DeviceChoice {
  bool isVirtual = true;
  int gpuIndex = -1;  ///< -1 leaves every card visible to the program.
  std::string name;   ///< "virtual GPU" or the card's.
  std::string note;   ///< One line that says why `auto` took the virtual GPU; else empty.
};

enum class Job { Run, Debug };

/// Throws Error if the device that was asked for cannot do the job for this executable.
DeviceChoice chooseDevice(const DeviceRequest& request, Job job, const fs::path& executable);

/// What makes a program see only the chosen card, where one was singled out.
Environment environmentFor(const DeviceChoice& device);

}  // namespace warpstep::run
