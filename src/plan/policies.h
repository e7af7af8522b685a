#pragma once

#include "plan/condition.h"

// The row policies that bind a caller, as conditions.
namespace lockstep::plan {

struct BindingPolicy {
  const model::PermissionSet* set;
  const model::Policy* policy;
  const model::Policy::Expression* expression;
  Condition rows;
  bool is_sound;  // If not, it cannot become a filter, and admits no row.
};

using BindingPolicies = std::vector<BindingPolicy>;

// Those whose `using` picks the rows for an operation: select, update or delete.
BindingPolicies picking_policies(const Context& context, const model::ObjectSchema& object, std::string_view operation);

// Those that judge the row as an insert or an update would leave it.
BindingPolicies checking_policies(const Context& context, const model::ObjectSchema& object,
                                  std::string_view operation);

// The rows that any of them admits. Without policies, all.
Condition admitted_by(BindingPolicies policies);

}  // namespace lockstep::plan
