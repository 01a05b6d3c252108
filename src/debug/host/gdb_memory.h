#pragma once

// The program's memory, through gdb. Bulk access goes through files.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "gdb/client.h"

namespace warpstep::debug {

/// Bytes of one of cuda-gdb's memory spaces, such as "@global", or of the host's if `space` is
/// empty. Nothing if they cannot be read.
std::optional<std::string> readSpace(gdb::Client& gdb, std::string_view space, uint64_t address,
                                     size_t size);

/// Where an object lies, and its size; 0 if gdb cannot tell.
uint64_t addressOf(gdb::Client& gdb, const std::string& object);
uint64_t sizeOf(gdb::Client& gdb, const std::string& object);

/// Throws Error if gdb cannot write there.
void writeHostMemory(gdb::Client& gdb, uint64_t address, std::string_view bytes);

}  // namespace warpstep::debug
