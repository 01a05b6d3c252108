#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/json.h"
#include "clangd/document.h"

namespace warpstep::lint {

using clangd::Span;

/// A declaration, statement, expression or attribute, as clang names it. Types are not nodes.
struct Node {
  std::string kind;    ///< "Call", "If", "Var": clang's class without its suffix.
  std::string detail;  ///< A name, an operator, a literal or the kind of a cast.
  std::string type;    ///< With an outermost typedef resolved.
  std::string dump;    ///< clang's own line about the node.
  std::string id;      ///< Of a declaration itself, or of the one that a `DeclRef` names.
  bool isExpression = false;
  std::optional<Span> span;  ///< Absent for what a macro's body or the compiler supplied.
  const Node* parent = nullptr;
  std::vector<Node> children;

  bool is(std::initializer_list<std::string_view> kinds) const;
  bool is(std::string_view wantedKind, std::string_view wantedDetail) const {
    return kind == wantedKind && detail == wantedDetail;
  }
  /// A node of no kind where there is no such child, so that a pattern simply does not match.
  const Node& child(size_t index) const;
  const Node& lastChild() const { return child(children.size() - 1); }
  const Node* findChild(std::string_view wantedKind) const;

  /// Calls `visit` for this node and all below it, in the order of the source.
  void forEach(const std::function<void(const Node&)>& visit) const;
  bool any(const std::function<bool(const Node&)>& matches) const;
};

/// One file's answer to clangd's `textDocument/ast`. What it includes is not in it.
/// It nests no deeper than JSON may.
class SyntaxTree {
 public:
  SyntaxTree(const Json& answer, const clangd::Document& document);
  SyntaxTree(const SyntaxTree&) = delete;
  SyntaxTree& operator=(const SyntaxTree&) = delete;

  const Node& root() const { return root_; }
  /// Those with a body, lambdas aside.
  const std::vector<const Node*>& functions() const { return functions_; }

  /// Null for one in another file.
  const Node* declaration(const std::string& id) const;
  /// The typedef, class or template parameter of this name, if the file has exactly one.
  const Node* typeNamed(const std::string& name) const;

 private:
  Node root_;
  std::vector<const Node*> functions_;
  std::unordered_map<std::string, const Node*> declarations_;
  std::unordered_map<std::string, const Node*> types_;
};

bool isFunction(const Node& node);

}  // namespace warpstep::lint
