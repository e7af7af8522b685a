#pragma once

#include "plan/access.h"

namespace lockstep::plan {

// One thing that may let a user reach a record.
struct Reason {
  std::string kind;  // Such as permission_set, owner, record_share or rls_policy.
  std::string name;  // Of the set, the policy or the field.
  std::string detail;
  Condition rows;  // The records for which it holds.
};

// A record must pass every layer, and passes one if any of its reasons holds.
struct AccessLayer {
  std::string name;
  std::string refusal;  // What to say if none does.
  std::vector<Reason> reasons;
};

// The parts that permitted_rows() is made of, in the order in which they are asked.
std::vector<AccessLayer> explain_access(const Context& context, const model::ObjectSchema& object, Operation operation);

}  // namespace lockstep::plan
