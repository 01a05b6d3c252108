#include "clangd/translation.h"

#include "base/lists.h"
#include "base/text.h"
#include "clangd/compatibility.h"
#include "toolchain/architectures.h"

namespace warpstep::clangd {
namespace {

using toolchain::CommandLine;
using toolchain::Dialect;
using toolchain::Option;
using Words = std::vector<std::string>;

/// nvcc reads `-DA,B` as two options.
Words splitAtCommas(std::string_view list) {
  Words items(1);
  bool isQuoted = false;
  for (size_t at = 0; at < list.size(); ++at) {
    if (list[at] == '"') isQuoted = !isQuoted;
    if (list[at] == ',' && !isQuoted) {
      items.emplace_back();
    } else {
      items.back() += list[list.substr(at).starts_with("\\,") ? ++at : at];
    }
  }
  std::erase(items, "");
  return items;
}

bool isWarningOption(std::string_view name) {
  return name.starts_with("-W") && !name.starts_with("-Werror") && !contains(name, ",") &&
         !contains(name, "=");
}

bool selectsInstructions(std::string_view name) {
  for (const std::string_view start : {"-march=", "-mavx", "-msse", "-mssse", "-mfma", "-mbmi"}) {
    if (name.starts_with(start)) return true;
  }
  return false;
}

class Translator {
 public:
  explicit Translator(const fs::path& folder) { result_.folder = folder; }

  void readNvcc(const CommandLine& line) {
    for (const Option& option : line.options) {
      if (option.name == "-Xcompiler") {
        for (const std::string& word : toolchain::splitToolList(option.value)) {
          forHostCompiler_.push_back(toolchain::unquoteToolWord(word));
        }
      } else if (isOneOf(option.name, {"-I", "-isystem", "-include", "-D", "-U"})) {
        const bool isOnePath =
            option.name != "-D" && !stampOf(result_.folder / option.value).empty();
        for (std::string& item : isOnePath ? Words{option.value} : splitAtCommas(option.value)) {
          readHostOption(Option::with(option.name, std::move(item)));
        }
      } else if (option.name == "-std" || option.name == "-ftemplate-depth") {
        readHostOption(Option::flag(option.name + "=" + option.value));
      } else if (!option.hasValue && !option.name.starts_with("-Wno-deprecated-gpu")) {
        readHostOption(option);  // CMake has nvcc pass on what it does not know.
      }
    }
    readHost(CommandLine::parse(Dialect::Host, forHostCompiler_, result_.folder));
    if (line.valueOf("-default-stream") == "per-thread") {
      shared_.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
    }
  }

  void readHost(const CommandLine& line) {
    for (const Option& option : line.options) readHostOption(option);
  }

  Invocation finish(const Words& start, const Words& hostOnly, const Words& deviceOnly,
                    const Words& end) {
    result_.host = start;
    for (const Words& part : {hostOnly, hostOnly_, shared_, end}) append(result_.host, part);
    if (!deviceOnly.empty()) {
      result_.device = start;
      for (const Words& part : {deviceOnly, shared_, end}) append(result_.device, part);
    }
    return std::move(result_);
  }

 private:
  void readHostOption(const Option& option) {
    const std::string& name = option.name;
    if (isOneOf(name, {"-I", "-isystem", "-iquote", "-idirafter"}) && option.hasValue) {
      const fs::path folder = (result_.folder / option.value).lexically_normal();
      append(shared_, {name, folder.string()});
      if (name == "-I" || name == "-iquote") result_.includeFolders.push_back(folder);
    } else if (isOneOf(name, {"-D", "-U", "-include", "-imacros", "-isysroot"}) &&
               option.hasValue) {
      append(shared_, {name, option.value});
    } else if (name.starts_with("-std=") || name.starts_with("--sysroot=") ||
               name.starts_with("-stdlib=") || name.starts_with("-ftemplate-depth=") ||
               isWarningOption(name) ||
               isOneOf(name,
                       {"-w", "-fno-exceptions", "-fno-rtti", "-funsigned-char", "-pthread"})) {
      shared_.push_back(name);
    } else if (name == "-fopenmp" || selectsInstructions(name)) {
      hostOnly_.push_back(name);
    }
  }

  Invocation result_;
  Words shared_;
  Words hostOnly_;
  Words forHostCompiler_;
};

/// The newest that the command names, which takes the most branches; or the nearest that clang
/// knows.
std::string architectureOf(CommandLine line, int clangdVersion) {
  for (Option& option : line.options) {
    if (option.name.starts_with("--cuda-gpu-arch=") || option.name.starts_with("--offload-arch=")) {
      option = Option::with("-arch", option.name.substr(option.name.find('=') + 1));
    }
  }
  const std::vector<toolchain::Architecture> requested = toolchain::requestedArchitectures(line);
  const toolchain::Architecture wanted =
      requested.empty() ? toolchain::Architecture{toolchain::kVirtualArchitecture}
                        : requested.back();
  std::vector<int> known = {50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 101, 120};
  if (clangdVersion >= 22) append(known, {88, 103, 110, 121});
  int number = known.front();
  for (const int each : known) number = each <= wanted.number ? std::max(number, each) : number;
  return "sm_" + std::to_string(number) +
         (number == wanted.number && wanted.suffix == "a" ? "a" : "");
}

Words cudaOptions(const CommandLine& line, const toolchain::Toolkit& toolkit, int clangdVersion) {
  Words words = {"clang++",
                 "-xcuda",
                 "-std=gnu++17",
                 "--cuda-path=" + toolkitFolderForClang(toolkit).string(),
                 "--cuda-gpu-arch=" + architectureOf(line, clangdVersion),
                 "-nocudalib",
                 "--no-cuda-version-check",
                 "-Xclang",
                 "-target-sdk-version=11.0",  // Any that clang knows selects today's launches.

                 "-D__CUDACC_VER_MAJOR__=" + std::to_string(toolkit.version / 1000),
                 "-D__CUDACC_VER_MINOR__=" + std::to_string(toolkit.version % 1000 / 10),
                 "-D__CUDACC_VER_BUILD__=0",
                 "-include",
                 compatibilityFolder() / kPreludeName};
  if (line.valueOf("-rdc") == "true" || line.has({"-dc", "-fgpu-rdc"})) {
    append(words, Words{"-fgpu-rdc", "-D__CUDACC_RDC__"});
  }
  return words;
}

}  // namespace

Invocation translate(const project::CompileCommand& command, const toolchain::Toolkit& toolkit,
                     int clangdVersion) {
  std::span<const std::string> words = command.arguments;
  const auto programIs = [&](std::string_view name) {
    return !words.empty() && contains(fs::path(words[0]).filename().native(), name);
  };
  if (programIs("ccache")) words = words.subspan(1);
  const Dialect dialect = programIs("nvcc") ? Dialect::Nvcc : Dialect::Host;
  const CommandLine line =
      CommandLine::parse(dialect, words.subspan(words.empty() ? 0 : 1), command.folder);
  Translator translator(command.folder);
  dialect == Dialect::Nvcc ? translator.readNvcc(line) : translator.readHost(line);

  Words end;
  for (const fs::path& folder : toolkit.includeFolders) {
    if (folder != "/usr/include") append(end, Words{"-isystem", folder});
  }
  append(end, leniencyOptions(toolkit));
  const std::string extension = command.file.extension();
  if (isOneOf(extension, {".cu", ".cuh"}) || isOneOf(line.valueOf("-x"), {"cu", "cuda"})) {
    return translator.finish(cudaOptions(line, toolkit, clangdVersion), {"--cuda-host-only"},
                             {"--cuda-device-only"}, end);
  }
  const bool isC = extension == ".c" && !programIs("++");
  Invocation invocation = translator.finish(
      isC ? Words{"clang", "-xc"} : Words{"clang++", "-xc++", "-std=gnu++17"}, {}, {}, end);
  if (isC) {
    std::erase_if(invocation.host, [](const std::string& word) {
      return word.starts_with("-std=") && contains(word, "++");
    });
  }
  return invocation;
}

}  // namespace warpstep::clangd
