#include <fmt/core.h>

#include "base/text.h"
#include "model/access/permission_set.h"
#include "model/access/rule_targets.h"
#include "model/platform/described_types.h"

namespace lockstep::model::permission_type {
namespace {

void check(const json::Value& body, Issues& issues) { compile_permission_set(body, issues); }

void find_mistakes(const json::Value& body, ObjectLookup find, ObjectList, Issues& issues) {
  Issues none;
  find_misspelt_rules(compile_permission_set(body, none), find, issues);
}

void find_unsupported(std::string_view name, const json::Value& body, UnsupportedParts& parts) {
  if (is_set(body["adminScope"]))
    parts.emplace_back(Unsupported::Kind::grant, "adminScope of the permission set", name, "adminScope");
  if (body["isDefault"].is_true() && !is_for_everyone(body))
    parts.emplace_back(Unsupported::Kind::grant, "isDefault of the privileged permission set", name, "isDefault");
  for (const auto& [object, rights] : body["objects"].object()) {
    const auto is_other_than = [](const json::Value& scope, std::string_view built) {
      return is_set(scope) && !base::has_word(built, scope.string());
    };
    if (is_other_than(rights["readScope"], "own org") || is_other_than(rights["writeScope"], "own")) {
      parts.emplace_back(Unsupported::Kind::grant, fmt::format("scope on {} of the permission set", object), name,
                         "objects." + object);
    }
  }
}

// What is enforced is compiled from the set's row of sys_permission_set, which lacks this key.
void compile(std::string_view, const json::Value& body, CompiledItem& item) {
  item.has_admin_scope = !body["adminScope"].is_null();
}

}  // namespace

ItemType describe() {
  return {
      .name = "permission",
      .plural = "permissions",
      .label = "Permission Set",
      .domain = "security",
      .writes = Writes::per_environment,
      .load_order = 15,
      .supports_overlay = true,
      .supports_versioning = true,
      .is_run = true,
      .works_in_part = true,
      .named_under = "permissionSet permissionSets",
      .check = check,
      .find_mistakes = find_mistakes,
      .find_unsupported = find_unsupported,
      .compile = compile,
  };
}

}  // namespace lockstep::model::permission_type
