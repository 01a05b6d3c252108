#include "project/verification.h"

#include "ptx/executable.h"

namespace warpstep::project {

void verifyExecutable(Job& job, const fs::path& executable) {
  const std::string name = executable.filename();
  const ptx::ExecutableInfo info = ptx::inspectExecutable(executable);
  if (info.stripped || !info.hostDebugInfo) {
    throw Error("the build left " + name + " without debug information",
                "Take out the step that strips or packs it (objcopy, upx), or that builds it with "
                "a compiler other than nvcc, gcc or clang.");
  }
  if (info.units.empty()) return;
  if (!job.request.release && !info.deviceDebugInfo) {
    job.note("no kernel in " + name +
             " has debug information, so no breakpoint in one can stop: "
             "they come ready-made, or from another compiler than nvcc");
  }
  if (info.ptxArchitectures.empty()) {
    job.note("no kernel in " + name +
             " has PTX, so the virtual GPU cannot run them: "
             "they come ready-made, or from another compiler than nvcc");
  }
}

}  // namespace warpstep::project
