#include "project/loose/loose_flags.h"

#include "base/lists.h"
#include "base/text.h"
#include "project/toolkit_stand_in.h"

namespace warpstep::project {
namespace {

using toolchain::Option;

struct LibraryOfHeader {
  std::string_view headerPrefix;
  std::string_view library;
};

// The first that matches is taken. curand_kernel.h needs no library.
constexpr LibraryOfHeader kLibraries[] = {
    {"cublasLt", "cublasLt"},
    {"cublas", "cublas"},
    {"cufftw", "cufftw"},
    {"cufft", "cufft"},
    {"curand.h", "curand"},
    {"cusolver", "cusolver"},
    {"cusparse", "cusparse"},
    {"cudnn", "cudnn"},
    {"cutensor", "cutensor"},
    {"nccl", "nccl"},
    {"nvrtc", "nvrtc"},
    {"nvJitLink", "nvJitLink"},
    {"nvjpeg", "nvjpeg"},
    {"nvml", "nvidia-ml"},
    {"cufile", "cufile"},
    {"cupti", "cupti"},
    {"cuda.h", "cuda"},
    {"nvToolsExt", "nvToolsExt"},
    {"npp", "nppc nppial nppicc nppidei nppif nppig nppim nppist nppisu nppitc npps"},
};

bool needsCpp20(std::string_view header) {
  return isOneOf(
      header, {"barrier", "bit", "compare", "concepts", "coroutine", "format", "latch", "numbers",
               "ranges", "semaphore", "source_location", "span", "stop_token"});
}

/// A header may be included where no library is installed, and be used for its types alone.
void addLibraries(std::string_view header, const toolchain::Toolkit& toolkit, LooseFlags& flags) {
  const auto match = std::ranges::find_if(kLibraries, [&](const LibraryOfHeader& entry) {
    return header.starts_with(entry.headerPrefix);
  });
  if (match == std::end(kLibraries)) return;
  for (const std::string_view library : split(match->library, ' ')) {
    const std::string file = "lib" + std::string(library) + ".so";
    for (const fs::path& folder :
         {toolkit.root / "lib64", toolkit.root / "targets/x86_64-linux/lib", toolkit.root / "lib",
          fs::path("/usr/lib/x86_64-linux-gnu"), fs::path("/usr/lib64")}) {
      const bool isToolkits = isInside(folder, toolkit.root) && toolkit.root != "/usr";
      const fs::path shared = isToolkits ? sharedLibraryIn(folder, library) : folder / file;
      const bool isThere = isFile(shared);
      if (!isThere && !isFile(folder / "stubs" / file)) continue;
      if (isThere && isToolkits) {
        appendIfNew(flags.link, "-L" + folder.string());
        appendIfNew(flags.link, "-Xlinker=-rpath=" + folder.string());
      }
      const bool hasOnlyVersioned = isThere && shared.filename() != file;
      appendIfNew(flags.link, "-l" + (hasOnlyVersioned ? ":" + shared.filename().string()
                                                       : std::string(library)));
      break;
    }
  }
}

}  // namespace

LooseFlags inferLooseFlags(Job& job, const fs::path& source, const fs::path& home) {
  const toolchain::Toolkit& toolkit = job.policy().toolkit;
  std::vector<fs::path> folders(job.settings.include.begin(), job.settings.include.end());
  const auto usersFlags = toolchain::CommandLine::parse(
      toolchain::Dialect::Nvcc, job.settings.nvccFlags, job.settings.folder());
  for (const std::string& folder : usersFlags.valuesOf("-I"))
    folders.push_back(job.settings.folder() / folder);
  const std::vector<fs::path> inferred =
      job.workspace.inferIncludeFolders(source, home, folders, toolkit.includeFolders);
  append(folders, inferred);
  const IncludeClosure closure = job.workspace.closure(source, folders);

  LooseFlags flags{.files = closure.files};
  std::vector<Option>& options = flags.compile.options;
  for (const fs::path& folder : inferred) options.push_back(Option::with("-I", folder));
  if (source.extension() == ".cu") {
    append(options, {Option::flag("-extended-lambda"), Option::flag("-expt-relaxed-constexpr")});
  }
  bool usesOpenMp = std::ranges::any_of(
      closure.files, [&](const fs::path& file) { return job.workspace.outline(file).usesOpenMp; });
  for (const Include& include : closure.unresolved) {
    addLibraries(include.name, toolkit, flags);
    usesOpenMp = usesOpenMp || include.name == "omp.h";
    if (needsCpp20(include.name) && !usersFlags.has({"-std"})) {
      appendIfNew(options, Option::with("-std", "c++20"));
    }
  }
  if (usesOpenMp) {
    options.push_back(Option::with("-Xcompiler", "-fopenmp"));
    flags.link.emplace_back("-Xcompiler=-fopenmp");
  }
  return flags;
}

}  // namespace warpstep::project
