#pragma once

#include <string>
#include <vector>

namespace warpstep::toolchain {

struct Gpu {
  int index = 0;  ///< As the CUDA runtime numbers it.
  std::string name;
  int architecture = 0;  ///< 90 for sm_90.
};

struct GpuSurvey {
  std::vector<Gpu> gpus;
  int driverVersion = 0;  ///< 13000 for a driver that supports CUDA 13.0; 0 without a driver.
  std::string whyNone;    ///< A clause such as "no NVIDIA driver is installed".
  bool lacksDebuggerLibrary = false;  ///< As in many containers.
};

/// The real GPUs of this machine. Asks the driver once a process, and is quick without one.
const GpuSurvey& surveyGpus();

}  // namespace warpstep::toolchain
