#include "lint/syntax_tree.h"

#include "base/lists.h"
#include "base/text.h"

namespace warpstep::lint {
namespace {

std::string addressAfter(std::string_view dump, size_t from) {
  const size_t start = dump.find(" 0x", from);
  if (start == std::string_view::npos) return {};
  return std::string(dump.substr(start + 1, dump.find(' ', start + 1) - start - 1));
}

/// Where the type is that follows the node's place, which may hold any character of a path.
size_t typeStart(std::string_view dump) {
  return dump.find(" '", dump.find("> "));
}

/// clang writes 'size_t':'unsigned long' for a typedef, and 'int' otherwise.
std::string typeAt(std::string_view dump, size_t start) {
  if (start == std::string_view::npos) return {};
  const size_t end = dump.find('\'', start + 2);
  const bool isSugared = end != std::string_view::npos && dump.substr(end).starts_with("':'");
  return std::string(textBetween(dump.substr(isSugared ? end + 2 : start), "'", "'"));
}

/// A function's parameters hang below its type.
void collectParameters(const Json& type, std::vector<Json>& found) {
  const bool isPrototype = type["kind"].text() == "FunctionProto";
  for (const Json& child : type["children"].items()) {
    if (isPrototype && child["kind"].text() == "ParmVar") found.push_back(child);
    if (!isPrototype) collectParameters(child, found);
  }
}

void read(const Json& json, const clangd::Document& document, Node& node) {
  node.kind = json["kind"].text();
  node.detail = json["detail"].textOr("");
  node.dump = json["arcana"].textOr("");
  node.isExpression = json["role"].textOr("") == "expression";
  if (!json["range"].isNull()) node.span = document.spanOf(json["range"]);
  const size_t start = typeStart(node.dump);
  node.type = typeAt(node.dump, start);
  node.id = addressAfter(node.dump, node.kind == "DeclRef" ? start : 0);
  if (node.kind == "UnresolvedLookup") node.detail = textBetween(node.dump, "= '", "'");
  if (node.kind == "CXXDependentScopeMember" && node.detail.empty()) {
    node.detail = node.dump.substr(node.dump.find_last_of(".>") + 1);
  }
  if (node.kind == "UnaryExprOrTypeTrait" && contains(node.dump, " sizeof '")) {
    node.detail = typeAt(node.dump, node.dump.find(" '", node.dump.find(" sizeof '")));
  }

  std::vector<Json> children;
  for (const Json& child : json["children"].items()) {
    const std::string role = child["role"].textOr("");
    if (role == "type") {
      if (isFunction(node) || node.kind == "Lambda") collectParameters(child, children);
    } else if (role != "specifier" && !role.starts_with("template")) {
      children.push_back(child);
    }
  }
  node.children.resize(children.size());
  for (size_t index = 0; index < children.size(); ++index) {
    node.children[index].parent = &node;
    read(children[index], document, node.children[index]);
  }
}

}  // namespace

bool Node::is(std::initializer_list<std::string_view> kinds) const {
  return isOneOf(kind, kinds);
}

const Node& Node::child(size_t index) const {
  static const Node kNothing;
  return index < children.size() ? children[index] : kNothing;
}

const Node* Node::findChild(std::string_view wantedKind) const {
  const auto found = std::ranges::find(children, wantedKind, &Node::kind);
  return found == children.end() ? nullptr : &*found;
}

void Node::forEach(const std::function<void(const Node&)>& visit) const {
  visit(*this);
  for (const Node& each : children) each.forEach(visit);
}

bool Node::any(const std::function<bool(const Node&)>& matches) const {
  return matches(*this) ||
         std::ranges::any_of(children, [&](const Node& each) { return each.any(matches); });
}

bool isFunction(const Node& node) {
  return node.is({"Function", "CXXMethod", "CXXConstructor", "CXXDestructor", "CXXConversion"});
}

SyntaxTree::SyntaxTree(const Json& answer, const clangd::Document& document) {
  read(answer, document, root_);
  root_.forEach([this](const Node& node) {
    if (node.isExpression) return;
    declarations_[node.id] = &node;
    // An instance repeats its template, with branches that are only meant for other instances.
    const bool isInstance =
        contains(node.dump, "_instantiation") || contains(node.dump, " instantiated_from ");
    if (isFunction(node) && !isInstance && node.findChild("Compound") != nullptr) {
      functions_.push_back(&node);
    }
    if (node.is({"Typedef", "TypeAlias", "CXXRecord", "TemplateTypeParm"})) {
      const auto [known, isNew] = types_.try_emplace(node.detail, &node);
      const bool agrees = known->second != nullptr && known->second->kind == "TemplateTypeParm" &&
                          node.kind == "TemplateTypeParm";
      if (!isNew && !agrees) known->second = nullptr;
    }
  });
}

const Node* SyntaxTree::declaration(const std::string& id) const {
  const auto found = declarations_.find(id);
  return found == declarations_.end() ? nullptr : found->second;
}

const Node* SyntaxTree::typeNamed(const std::string& name) const {
  const auto found = types_.find(name);
  return found == types_.end() ? nullptr : found->second;
}

}  // namespace warpstep::lint
