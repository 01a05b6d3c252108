#pragma once

#include <string>

#include "clangd/document.h"
#include "lsp/cuda/header_docs.h"

namespace warpstep::lsp {

/// Describes CUDA's own words, and hides how clang implements them.
Json mendHover(const Json& hover, const clangd::Document& document, size_t offset,
               const HeaderDocs& docs);

/// clangd's hover with a paragraph of Markdown after its heading.
Json withDescription(const Json& hover, const std::string& description);

}  // namespace warpstep::lsp
