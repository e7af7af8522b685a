#include "expr/check.h"

#include <fmt/core.h>

#include "base/text.h"
#include "expr/resolve.h"

namespace lockstep::expr {
namespace {

void note(std::vector<std::string>& names, std::string_view name) {
  if (!base::contains(names, name)) names.emplace_back(name);
}

class Checker {
 public:
  Checker(const Scope& scope, Reads& reads) : scope_(scope), reads_(reads) {}

  // In the order of the source.
  void visit(const TreeNode& node) {
    if (const auto name = field_named_by(node)) return field(node, *name);
    if (node.kind == Kind::variable) return whole(node);

    auto child = node.children.begin();
    if (node.kind == Kind::method) visit(*child++);
    if (is_call(node)) function_for(node);
    for (; child != node.children.end(); ++child) visit(*child);
    if (is_call(node)) pattern_for(node);
  }

 private:
  void field(const TreeNode& node, std::string_view name) {
    std::vector<std::string>* fields = variable(node.children[0]);
    if (!fields) return;
    if (!base::contains(scope_.fields, name)) {
      throw SourceError(node.position, fmt::format("Unknown field '{}'", base::printable(name)));
    }
    note(*fields, name);
  }

  void whole(const TreeNode& node) {
    std::vector<std::string>* fields = variable(node);
    if (!fields) return;
    for (const std::string& name : scope_.fields) note(*fields, name);
  }

  // Gives the fields read of it so far, if it is a record.
  std::vector<std::string>* variable(const TreeNode& node) {
    if (!base::contains(scope_.variables, node.name)) {
      const bool bare_field = base::contains(scope_.fields, node.name) && base::contains(scope_.variables, "record");
      const std::string hint = bare_field ? "; the field is record." + node.name : "";
      throw SourceError(node.position, fmt::format("Unknown variable '{}'{}", node.name, hint));
    }
    note(reads_.variables, node.name);
    return node.name == "record" ? &reads_.record : node.name == "previous" ? &reads_.previous : nullptr;
  }

  const Scope& scope_;
  Reads& reads_;
};

}  // namespace

Reads check(const Tree& tree, const Scope& scope) {
  Reads reads;
  Checker(scope, reads).visit(tree.root());
  return reads;
}

}  // namespace lockstep::expr
