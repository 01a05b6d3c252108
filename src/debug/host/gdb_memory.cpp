#include "debug/host/gdb_memory.h"

#include <fmt/core.h>

namespace warpstep::debug {
namespace {

uint64_t numberOrZero(gdb::Client& gdb, const std::string& expression) {
  const auto result = gdb.attempt("-data-evaluate-expression " + gdb::quote(expression));
  return result ? (*result)["value"].number() : 0;
}

/// `dump` and `restore` take no file name with a blank in it, so gdb goes to the file's folder.
void runIn(gdb::Client& gdb, const TemporaryFolder& folder, const std::string& command) {
  const std::string goBack = "cd " + fs::current_path().string();
  gdb.console("cd " + folder.path().string());
  try {
    gdb.console(command);
  } catch (const gdb::CommandError&) {
    gdb.console(goBack);
    throw;
  }
  gdb.console(goBack);
}

}  // namespace

std::optional<std::string> readSpace(gdb::Client& gdb, std::string_view space, uint64_t address,
                                     size_t size) {
  // -data-read-memory-bytes cannot name a space.
  const TemporaryFolder folder;
  try {
    runIn(
        gdb, folder,
        fmt::format("dump binary value bytes *({} unsigned char*){:#x}@{}", space, address, size));
  } catch (const gdb::CommandError&) {
    return std::nullopt;
  }
  return readFile(folder.path() / "bytes");
}

uint64_t addressOf(gdb::Client& gdb, const std::string& object) {
  return numberOrZero(gdb, "(unsigned long)&(" + object + ")");
}

uint64_t sizeOf(gdb::Client& gdb, const std::string& object) {
  return numberOrZero(gdb, "sizeof(" + object + ")");
}

void writeHostMemory(gdb::Client& gdb, uint64_t address, std::string_view bytes) {
  const TemporaryFolder folder;
  writeFile(folder.path() / "bytes", bytes);
  runIn(gdb, folder, fmt::format("restore bytes binary {:#x}", address));
}

}  // namespace warpstep::debug
