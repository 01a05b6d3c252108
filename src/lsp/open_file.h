#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include "clangd/document.h"
#include "clangd/file_setup.h"
#include "findings/finding.h"

namespace warpstep::lsp {

/// What one clangd has said about a version of a file.
struct Reading {
  int version = 0;
  Json diagnostics;
  std::vector<clangd::Span> inactive;  ///< The branches of `#if`s that it left out.
};

struct OpenFile {
  fs::path path;
  std::string uri;  ///< As the editor spells it.
  clangd::Document document;
  Json editorVersion;
  int version = 0;  ///< Ours, which is never used twice.

  /// Null until it is known how to read the file, and for as long as the tools are missing.
  std::shared_ptr<const clangd::FileSetup> setup;
  std::string setupFailure;
  bool isBeingSetUp = false;
  std::vector<std::function<void()>> waitingForSetup;

  Reading host;
  Reading device;
  std::vector<findings::Finding> findings;  ///< In `host.version`.

  /// Whether `offset` is in a branch that the host's compilation leaves out.
  bool isHiddenFromHost(size_t offset) const {
    return std::ranges::any_of(host.inactive,
                               [&](clangd::Span span) { return span.contains(offset); });
  }
};

}  // namespace warpstep::lsp
