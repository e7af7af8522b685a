#include "plan/policies.h"

#include "base/error.h"
#include "expr/reduce.h"

namespace lockstep::plan {
namespace {

using model::Policy;

bool binds(const Policy& policy, const auth::Caller& caller, const model::ObjectSchema& object,
           std::string_view operation) {
  const auto is_held = [&](const std::string& position) { return base::contains(caller.positions(), position); };
  return (policy.object == object.name || policy.object == "*") &&
         (policy.operation == operation || policy.operation == "all") &&
         (policy.positions.empty() || std::ranges::any_of(policy.positions, is_held));
}

std::optional<Condition> condition_of(const Context& context, const model::ObjectSchema& object,
                                      const Policy::Expression& expression) {
  const auth::Principal& user = context.caller.principal();
  const json::Object current_user{{"id", user.user_id},
                                  {"email", user.email},
                                  {"organization_id", user.organization},
                                  {"positions", json::array_of(context.caller.positions())}};
  const std::optional<json::Value> filter =
      expression.tree ? expr::reduce(*expression.tree, current_user) : std::nullopt;
  try {
    return filter ? std::optional(resolve_policy(context, api::parse_policy_filter(*filter), object)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // It names no column, or compares one with what it cannot hold.
  }
}

BindingPolicies find_policies(const Context& context, const model::ObjectSchema& object, std::string_view operation,
                              std::optional<Policy::Expression> Policy::*part) {
  BindingPolicies found;
  for (const model::PermissionSet* set : context.caller.sets()) {
    for (const Policy& policy : set->policies) {
      const std::optional<Policy::Expression>& expression = policy.*part;
      if (!expression || !binds(policy, context.caller, object, operation)) continue;
      std::optional<Condition> rows = condition_of(context, object, *expression);
      const bool is_sound = rows.has_value();
      found.push_back({set, &policy, &*expression, std::move(rows).value_or(never()), is_sound});
    }
  }
  return found;
}

}  // namespace

BindingPolicies picking_policies(const Context& context, const model::ObjectSchema& object,
                                 std::string_view operation) {
  return find_policies(context, object, operation, &Policy::picks);
}

BindingPolicies checking_policies(const Context& context, const model::ObjectSchema& object,
                                  std::string_view operation) {
  return find_policies(context, object, operation, &Policy::checks);
}

Condition admitted_by(BindingPolicies policies) {
  if (policies.empty()) return {};
  Condition any = never();
  for (BindingPolicy& policy : policies) any.children.push_back(std::move(policy.rows));
  return any;
}

}  // namespace lockstep::plan
