#include "support/joined_programs.h"

#include "base/error.h"
#include "base/text.h"

namespace warpstep::test {

fs::path unpackedCore(const std::string& name, const TemporaryFolder& folder) {
  fs::path core = folder.path() / "Ada's core";
  writeFile(core, capture({.arguments = {"xz", "-dc", testFile("debug/cores") / name}}).output);
  return core;
}

EndlessProgram::EndlessProgram()
    : source_(stagedCopy("debug/programs/endless.cu")),
      executable_(splitLines(runWarpstep({"build", source_}).output).back()) {}

pid_t EndlessProgram::start() {
  spawn({executable_});
  while (!contains(printed_, "waiting")) readMore();
  return process_->pid();
}

std::string EndlessProgram::serve() {
  spawn({"cuda-gdbserver", "localhost:0", executable_, "go"});
  while (textBetween(printed_, "on port ", "\n").empty()) readMore();
  return "localhost:" + std::string(textBetween(printed_, "on port ", "\n"));
}

bool EndlessProgram::succeeds() {
  while (!contains(printed_, "cudaSuccess")) readMore();
  return process_->wait().succeeded();
}

void EndlessProgram::spawn(const std::vector<std::string>& command) {
  const int writer = output_.writer.get();
  process_.emplace(Command{.arguments = command},
                   SpawnOptions{.descriptors = {-1, writer, writer}});
  output_.writer.reset();
}

void EndlessProgram::readMore() {
  if (!readSome(output_.reader.get(), printed_)) throw Error("the program ended:\n" + printed_);
}

}  // namespace warpstep::test
