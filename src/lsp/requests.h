#pragma once

#include <map>
#include <string>

#include "lsp/cuda/header_docs.h"
#include "lsp/open_files.h"

namespace warpstep::lsp {

/// Passes the editor's requests to the clangd that can answer them, and mends the answers.
class Requests {
 public:
  Requests(Editor& editor, OpenFiles& files, clangd::Tasks& tasks)
      : editor_(editor), files_(files), tasks_(tasks) {}

  /// Always answers, though perhaps later.
  void handle(const Json& id, const std::string& method, const Json& params);
  void cancel(const Json& id);

 private:
  struct Request {
    Json id;
    std::string method;
    Json params;
  };
  using Then = std::function<void(const Json& result)>;

  void route(Request request, const OpenFile& file);
  /// An error from clangd, or from `then`, goes to the editor.
  void ask(clangd::Session& session, const Request& request, const Then& then);
  void hover(clangd::Session& session, const Request& request, const OpenFile& file, size_t offset);
  void askBothSides(const Request& request, const OpenFile& file);
  Then replyTo(const Request& request) const;
  const HeaderDocs& docsFor(const OpenFile& file);

  Editor& editor_;
  OpenFiles& files_;
  clangd::Tasks& tasks_;
  std::map<std::string, std::pair<clangd::Session*, int>> forwarded_;  ///< By the editor's id.
  std::map<fs::path, HeaderDocs> docs_;
  Worker worker_;
};

}  // namespace warpstep::lsp
