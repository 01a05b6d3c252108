#include "vgpu/instructions/vector_units.h"

namespace warpstep::vgpu {

std::vector<VectorUnit> availableVectorUnits() {
  const bool hasAvx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                       __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool hasAvx512 = hasAvx2 && __builtin_cpu_supports("avx512bw") &&
                         __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                         __builtin_cpu_supports("avx512vl");
  std::vector<VectorUnit> units;
  if (isBuilt(VectorUnit::Portable)) units.push_back(VectorUnit::Portable);
  if (isBuilt(VectorUnit::Avx2) && hasAvx2) units.push_back(VectorUnit::Avx2);
  if (isBuilt(VectorUnit::Avx512) && hasAvx512) units.push_back(VectorUnit::Avx512);
  return units;
}

}  // namespace warpstep::vgpu
