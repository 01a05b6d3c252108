// The loader reads LD_LIBRARY_PATH only at the start, so a mock driver needs a process of its own.
#include <cstdio>

#include "toolchain/gpus.h"

int main() {
  const warpstep::toolchain::GpuSurvey& survey = warpstep::toolchain::surveyGpus();
  std::fprintf(stderr, "%d %s", survey.driverVersion, survey.whyNone.c_str());
  for (const warpstep::toolchain::Gpu& gpu : survey.gpus) {
    std::fprintf(stderr, "%s sm_%d;", gpu.name.c_str(), gpu.architecture);
  }
}
