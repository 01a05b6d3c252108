#pragma once

#include "clangd/document.h"
#include "lsp/cuda/header_docs.h"

namespace warpstep::lsp {

/// Adds the intrinsics, which clangd takes for a library's private names, and drops clang's own.
Json mendCompletion(const Json& list, const clangd::Document& document, size_t offset,
                    const HeaderDocs& docs, bool takesSnippets);

}  // namespace warpstep::lsp
