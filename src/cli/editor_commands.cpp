#include "cli/editor_commands.h"

#include <unistd.h>

#include <cstdio>
#include <memory>

#include "base/error.h"
#include "base/json.h"
#include "dap/server.h"
#include "dap/terminal.h"
#include "debug/views/entry_points.h"
#include "project/rebuild_advice.h"
#include "ptx/elf_file.h"
#include "run/device_choice.h"
#include "toolchain/gpus.h"

namespace warpstep::cli {
namespace {

Json describeSource(std::string_view source) {
  const auto describeOne = [](const debug::EntryPoint& point) {
    return Json{
        {"name", point.name}, {"line", point.line}, {"kind", point.isKernel ? "kernel" : "main"}};
  };
  return {{"entryPoints", Json::arrayOf(debug::findEntryPoints(source), describeOne)}};
}

Json describeExecutable(const fs::path& file, const run::DeviceRequest& device) {
  using Kind = run::DeviceRequest::Kind;
  const bool isVirtual = device.kind == Kind::Virtual ||
                         (device.kind == Kind::Auto && toolchain::surveyGpus().gpus.empty());
  const std::optional<project::RebuildAdvice> advice = project::adviseRebuild(file, isVirtual);
  if (!advice) return Json::emptyObject();
  return {{"rebuild", Json{{"reason", advice->reason},
                           {"canRun", advice->canRun},
                           {"target", advice->target.empty() ? Json() : advice->target.string()}}}};
}

Json describeMachine() {
  const toolchain::GpuSurvey& survey = toolchain::surveyGpus();
  const auto describeOne = [](const toolchain::Gpu& gpu) {
    return Json{{"index", gpu.index}, {"name", gpu.name}};
  };
  return {{"gpus", Json::arrayOf(survey.gpus, describeOne)}, {"whyNoGpu", survey.whyNone}};
}

Json inspect(const std::string& file, const run::DeviceRequest& device) {
  if (file.empty()) return describeMachine();
  if (file == "-") {
    std::string source;
    while (source.size() <= debug::kMaxOutlinedBytes && readSome(STDIN_FILENO, source)) {
    }
    return describeSource(source);
  }
  if (fs::is_directory(file)) return Json::emptyObject();
  if (!fs::is_regular_file(file)) throw usageError("there is no file " + file);
  return ptx::isElfFile(file) ? describeExecutable(file, device) : describeSource(readFile(file));
}

}  // namespace

Subcommand dapCommand() {
  const auto terminal = std::make_shared<std::string>();
  return {.name = "dap",
          .summary = "Speak the Debug Adapter Protocol on standard input and output",
          .examples = "Editors start this command. WARPSTEP_DAP_LOG=FILE records the messages.",
          .parameters = {{"--terminal", terminal.get(),
                          "Lend this terminal to the adapter that asked for one", "NAME"}},
          .run = [terminal](const std::vector<std::string>&) {
            terminal->empty() ? dap::serveStandardStreams() : dap::lendTerminal(*terminal);
            return 0;
          }};
}

Subcommand inspectCommand() {
  struct Arguments {
    std::string file;
    std::string device = "auto";
  };
  const auto arguments = std::make_shared<Arguments>();
  return {
      .name = "inspect",
      .summary = "Print what an editor needs to know of a file or this machine, as JSON",
      .examples =
          "Examples:\n"
          "  warpstep inspect           the GPUs\n"
          "  warpstep inspect add.cu    where main and the kernels are\n"
          "  warpstep inspect ./add     whether it must be rebuilt for debugging, and from what",
      .parameters = {{"FILE", &arguments->file,
                      "A source file, - for standard input, or an executable", "PATH"},
                     {"--device", &arguments->device, "auto, gpu, gpu:N or virtual", "DEVICE"}},
      .run = [arguments](const std::vector<std::string>&) {
        const run::DeviceRequest device = run::DeviceRequest::parse(arguments->device);
        std::puts(inspect(arguments->file, device).dump().c_str());
        return 0;
      }};
}

}  // namespace warpstep::cli
