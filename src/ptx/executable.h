#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/files.h"

namespace warpstep::ptx {

/// What one translation unit carries for the device. Architectures count as 90 for sm_90.
struct DeviceUnit {
  std::set<int> ptxArchitectures;
  std::set<int> machineArchitectures;
  int ptxVersion = 0;  ///< 87 for PTX 8.7; 0 without PTX.
  bool debug = false;  ///< Compiled with -G.
};

enum class RuntimeLinkage { None, Static, Shared };

/// What an executable or shared library says about its use of CUDA.
struct ExecutableInfo {
  std::vector<DeviceUnit> units;       ///< Without the empty ones that nvcc's link step adds.
  std::set<int> ptxArchitectures;      ///< Of all units together.
  std::set<int> machineArchitectures;  ///< Of all units together.
  bool hostDebugInfo = false;
  bool deviceDebugInfo = false;  ///< Some unit was compiled with -G.
  bool stripped = false;         ///< It has no symbol table, or none that names its static runtime.
  bool dynamic = false;          ///< False for a program linked with -static.
  RuntimeLinkage runtime = RuntimeLinkage::None;
  int cudaVersion = 0;  ///< 13000 for CUDA 13.0, as far as the file shows it; else 0.
  std::vector<std::string> nvidiaLibraries;  ///< Such as "libcublas.so.13"; not the runtime.
  std::vector<std::string> driverCalls;      ///< The driver API's functions that it imports.
};

/// Unpacks no PTX, so it is quick. Throws Error if the file is not ELF or is damaged.
ExecutableInfo inspectExecutable(const fs::path& file);

/// The PTX of each translation unit that has any, chosen as `choosePtx` does.
std::vector<std::string> readPtx(const fs::path& file, int architecture = 0);

}  // namespace warpstep::ptx
