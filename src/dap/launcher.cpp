#include "dap/launcher.h"

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "captures/file_format.h"
#include "dap/terminal.h"
#include "debug/device_selection.h"
#include "project/built_units.h"
#include "project/command_builds.h"
#include "project/diagnostics.h"
#include "project/garbled_paths.h"

namespace warpstep::dap {
namespace {

const char* nameOf(project::Diagnostic::Severity severity) {
  using Severity = project::Diagnostic::Severity;
  return severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "note";
}

}  // namespace

Launcher::Launcher(Client& client, Dispatcher& dispatcher, Debuggee& debuggee, Sources& sources,
                   BreakpointTable& breakpoints)
    : client_(client),
      dispatcher_(dispatcher),
      debuggee_(debuggee),
      sources_(sources),
      breakpoints_(breakpoints) {}

void Launcher::prepare(const LaunchArguments& arguments) {
  debug::Options options = arguments.options;
  std::vector<std::string>& words = options.program.arguments;
  if (!options.isCommand && captures::isCaptureFile(arguments.target)) {
    options.captureFile = arguments.target;
  } else if (!options.isCommand && options.processId == 0 &&
             (arguments.namesProgram || !options.joinsProgram())) {
    const project::BuildResult built = build(sources_.fileFrom(arguments.target));
    words = arguments.programArguments.value_or(built.defaultArguments);
    words.insert(words.begin(), built.executable);
    append(options.sourceMap, built.sourceMap);
    options.findUnits = [executable = built.executable] { return project::unitsOf(executable); };
  }
  chooseDevice(arguments, options);

  if (arguments.noDebug && !options.joinsProgram()) {
    const std::string device = options.device.isVirtual ? "virtual" : arguments.device;
    if (options.isCommand) words.insert(words.begin(), "--exec");
    words.insert(words.begin() + 1, "--");
    words.insert(words.begin(), {ownExecutable(), "run", "--device", device});
    return debuggee_.prepareToRun(options.program, openStreams(arguments));
  }
  if (options.isCommand) {
    project::wrapBuildsOf(options.program, false);
    append(options.sourceMap, project::mappingsOfGarbledPathsOf(options.program));
  }
  dropUnfitDebugger(options);
  debug::Listener callbacks = listener(arguments);
  debuggee_.prepareToDebug(options, std::move(callbacks), openStreams(arguments));
  breakpoints_.attach(debuggee_.debugger());
  if (arguments.stopAtKernel.empty()) return;
  debuggee_.launched().addBreakpoint(
      {.place = {.function = arguments.stopAtKernel}, .temporary = true});
}

project::BuildResult Launcher::build(const fs::path& target) {
  Progress progress(client_, "Building " + target.filename().string());
  const auto onProgress = [&](std::string_view line) {
    client_.traits.showsProgress ? progress.update(line) : client_.say(line);
  };
  try {
    project::BuildResult built = project::build(
        {.target = target, .onProgress = onProgress, .cancel = dispatcher_.cancellation()});
    if (!built.warnings.empty()) client_.say(built.warnings);
    publish(project::parseDiagnostics(built.warnings, fs::current_path()));
    return built;
  } catch (const project::BuildError& error) {
    client_.output("stderr", describe(error) + "\n");
    publish(error.diagnostics());
    throw;
  }
}

void Launcher::publish(const std::vector<project::Diagnostic>& diagnostics) {
  const auto describeOne = [&](const project::Diagnostic& diagnostic) {
    Json text{{"severity", nameOf(diagnostic.severity)}, {"message", diagnostic.message}};
    if (diagnostic.file.empty()) return text;
    return text.with({{"source", sources_.source(diagnostic.file)},
                      {"line", sources_.line(std::max(diagnostic.line, 1))},
                      {"column", std::max(diagnostic.column, 1) - 1 + sources_.firstColumn()}});
  };
  client_.event("warpstep/diagnostics", {{"diagnostics", Json::arrayOf(diagnostics, describeOne)}});
}

void Launcher::chooseDevice(const LaunchArguments& arguments, debug::Options& options) {
  debug::chooseDevice(options, run::DeviceRequest::parse(arguments.device),
                      arguments.noDebug ? run::Job::Run : run::Job::Debug);
  const run::DeviceChoice& device = options.device;
  if (!device.note.empty()) client_.say(device.note);
  if (!device.isVirtual) {
    client_.event("capabilities", {{"capabilities", Json{{"supportsStepBack", false}}}});
  }
  client_.event("warpstep/device",
                {{"name", device.name}, {"isVirtual", device.isVirtual}, {"note", device.note}});
}

std::unique_ptr<ProgramStreams> Launcher::openStreams(const LaunchArguments& arguments) {
  if (arguments.console == ConsoleKind::Internal) return streamsToDebugConsole(client_);
  if (!client_.traits.hasTerminal) {
    client_.say("This editor offers no terminal: the program writes here and gets no input.");
    return streamsToDebugConsole(client_);
  }
  return streamsToTerminal(client_, {.external = arguments.console == ConsoleKind::ExternalTerminal,
                                     .title = arguments.target.filename(),
                                     .folder = arguments.options.program.folder,
                                     .cancel = dispatcher_.cancellation(),
                                     .onCtrlC = [this] { dispatcher_.pause(); },
                                     .onClosed = [this] { dispatcher_.post("terminate"); }});
}

/// Configurations travel between machines, and cppdbg's name a gdb that knows no GPU.
void Launcher::dropUnfitDebugger(debug::Options& options) {
  const std::string name = options.debuggerPath;
  if (name.empty()) return;
  const std::optional<fs::path> found = findProgram(name);
  const bool isPlainGdb = options.debuggerPath.filename() == "gdb";
  if (found && (options.device.isVirtual || !isPlainGdb)) {
    options.debuggerPath = *found;
    return;
  }
  client_.say(name + (found ? " cannot debug a GPU" : " is not on this machine") +
              ", so warpstep looks for another debugger.");
  options.debuggerPath.clear();
}

debug::Listener Launcher::listener(const LaunchArguments& arguments) {
  debug::Listener listener{
      .onNotice = [this](const std::string& sentence) { client_.say(sentence); },
      .onBreakpointChanged = [this](const debug::Breakpoint& now) { breakpoints_.changed(now); }};
  listener.onProgress = [this,
                         shown = std::shared_ptr<Progress>()](const std::string& text) mutable {
    if (text.empty()) return shown.reset();
    if (!shown && !client_.traits.showsProgress) client_.say(text);
    if (!shown) shown = std::make_shared<Progress>(client_, "warpstep");
    shown->update(text);
  };
  std::shared_ptr<UniqueFd> log;
  if (!arguments.logFile.empty()) log = std::make_shared<UniqueFd>(openLog(arguments.logFile));
  if (!log && !arguments.verboseLogging) return listener;
  listener.onTraffic = [this, log](const std::string& line) {
    if (!log) return client_.say(line);
    writeAll(log->get(), line + "\n");
  };
  return listener;
}

}  // namespace warpstep::dap
