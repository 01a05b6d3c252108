#include "ptx/library_source.h"

#include <algorithm>
#include <initializer_list>

#include "base/text.h"

namespace warpstep::ptx {
namespace {

bool containsAny(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

bool isPresent(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

bool isGenerated(const std::string& name) {
  return name.empty() || name.starts_with('<') || name.starts_with("tmpxft_") ||
         containsAny(name, {".cudafe1.", "nvcc_internal_"});
}

bool isSystemHeader(const std::string& path) {
  return containsAny(
      path, {"/usr/include/", "/usr/local/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/"});
}

/// The toolkit's headers, or a project's own copy of Thrust, CUB or libcu++.
bool isLibraryFolder(const fs::path& folder) {
  const std::string name = folder.filename();
  if (name == "thrust") return isPresent(folder / "device_vector.h");
  if (name == "cub") return isPresent(folder / "cub.cuh");
  if (name == "cuda" && isPresent(folder / "std/version")) return true;
  return isPresent(folder / "crt/host_defines.h") || isPresent(folder / "cuda_runtime_api.h");
}

/// For a program from a machine whose toolkit is not here.
bool looksLikeToolkit(const std::string& path) {
  return (contains(path, "/targets/") && contains(path, "-linux/include/")) ||
         (contains(path, "/cuda") && containsAny(path, {"/usr/local/cuda", "/opt/"}) &&
          contains(path, "/include/"));
}

}  // namespace

bool isLibrarySource(const fs::path& file) {
  const fs::path path = file.lexically_normal();
  if (isGenerated(path.filename()) || isSystemHeader(path)) return true;
  if (!isPresent(file)) return looksLikeToolkit(path);
  // Toolkits hold no translation units, so one that lies among their headers is the user's.
  if (path.extension() == ".cu") return false;
  for (fs::path folder = resolvePath(file).parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (isLibraryFolder(folder)) return true;
  }
  return false;
}

}  // namespace warpstep::ptx
