#pragma once

#include <string>

#include "clangd/document.h"

namespace warpstep::lsp {

/// The signature help for `<<<…>>>`.
Json launchSignature(int activeParameter);
/// The same as Markdown.
std::string describeLaunch();

/// Whether `offset` is just between a kernel's name and `<<<`. clangd takes that place for the
/// hidden call that configures the launch.
bool touchesLaunch(const clangd::Document& document, size_t offset);

/// The name at `offset` if it is declared or launched as a kernel there; else empty.
std::string kernelAt(const clangd::Document& document, size_t offset);

/// Calls a dim3's arguments x, y and z.
Json mendInlayHints(const Json& hints);

}  // namespace warpstep::lsp
