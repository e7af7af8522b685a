#include "model/access/rule_targets.h"

#include <set>

#include <fmt/core.h>

namespace lockstep::model {
namespace {

// A column is a bare name, or a member of `record`.
void gather_policy_columns(const expr::TreeNode& node, std::set<std::string>& columns) {
  const bool is_bare = node.kind == expr::Kind::variable && !base::has_word("record current_user", node.name);
  const bool is_of_record = node.kind == expr::Kind::select && node.children[0].kind == expr::Kind::variable &&
                            node.children[0].name == "record";
  if (is_bare || is_of_record) columns.insert(node.name);
  for (const expr::TreeNode& child : node.children) gather_policy_columns(child, columns);
}

std::set<std::string> columns_of_policy(const Policy& policy) {
  std::set<std::string> columns;
  for (const std::optional<Policy::Expression>& expression : {policy.picks, policy.checks}) {
    if (expression && expression->tree) gather_policy_columns(expression->tree->root(), columns);
  }
  return columns;
}

// In the order of their names, so that a message is the same each time.
template <typename Value>
std::set<std::string> sorted_keys(const base::StringMap<Value>& map) {
  std::set<std::string> keys;
  for (const auto& entry : map) keys.insert(entry.first);
  return keys;
}

}  // namespace

void find_misspelt_rules(const PermissionSet& set, ObjectLookup find, Issues& issues) {
  for (const std::string& name : sorted_keys(set.fields)) {
    const ObjectSchema* object = find(name);
    if (object == nullptr) continue;
    for (const std::string& field : sorted_keys(set.fields.at(name))) {
      if (object->find(field) != nullptr) continue;
      issues.push_back({fmt::format("fields.{}.{}", name, field), "unknown_field",
                        fmt::format("'{}' has no field '{}', so this rule protects nothing.", name, field), true});
    }
  }
}

std::vector<std::string> doubts_about(const PermissionSet& set, ObjectLookup find) {
  std::vector<std::string> doubts;
  for (const std::string& name : sorted_keys(set.fields)) {
    if (find(name) != nullptr) continue;
    doubts.push_back(
        fmt::format("There is no object '{}', so the field rules of '{}' for it protect nothing.", name, set.name));
  }
  for (const Policy& policy : set.policies) {
    const std::string subject = fmt::format("The policy '{}' of '{}'", policy.name, set.name);
    if ((policy.picks && !policy.picks->tree) || (policy.checks && !policy.checks->tree))
      doubts.push_back(subject + " does not parse, so it admits no row.");
    if (policy.object == "*") continue;
    const ObjectSchema* object = find(policy.object);
    if (object == nullptr) {
      doubts.push_back(fmt::format("{} protects nothing, because there is no object '{}'.", subject, policy.object));
      continue;
    }
    for (const std::string& column : columns_of_policy(policy)) {
      if (object->find(column) != nullptr) continue;
      doubts.push_back(fmt::format("{} admits no row, because '{}' has no field '{}'.", subject, object->name, column));
    }
  }
  return doubts;
}

void find_orphaned_rules(const PermissionSet& set, const ObjectSchema& before, const ObjectSchema* after,
                         Issues& issues) {
  const auto goes = [&](const std::string& field) {
    return before.find(field) != nullptr && (after == nullptr || after->find(field) == nullptr);
  };
  if (const auto rules = set.fields.find(before.name); rules != set.fields.end()) {
    for (const std::string& field : sorted_keys(rules->second)) {
      if (!goes(field)) continue;
      issues.push_back({field, "field_rule_orphaned",
                        fmt::format("The rule of the set '{}' for '{}.{}' loses its field, and does not protect one "
                                    "that takes its place.",
                                    set.name, before.name, field)});
    }
  }
  for (const Policy& policy : set.policies) {
    if (policy.object != before.name && (policy.object != "*" || after == nullptr)) continue;
    for (const std::string& field : columns_of_policy(policy)) {
      if (!goes(field)) continue;
      issues.push_back(
          {field, "policy_orphaned",
           fmt::format("The policy '{}' of the set '{}' loses the field '{}.{}', and admits no row without it.",
                       policy.name, set.name, before.name, field)});
    }
  }
}

}  // namespace lockstep::model
