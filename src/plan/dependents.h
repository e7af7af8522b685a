#pragma once

#include <vector>

#include "plan/access.h"

namespace lockstep::plan {

// What deleting records does to the rows that point at them through one field.
struct Dependents {
  enum class Effect {
    clear,    // The field becomes null.
    unlist,   // The list loses the id. If that would empty a required list, the delete is refused.
    cascade,  // They are deleted too, as the caller.
    restrict,
  };

  const model::ObjectSchema* object = nullptr;
  const model::FieldSchema* field = nullptr;
  Effect effect = Effect::clear;
  Condition permitted;  // For a cascade.
  Condition visible;    // Those that a refusal may tell of: see visible_referrers().
};

std::vector<Dependents> dependents_of(const Context& context, const model::ObjectSchema& target);

// The rows of `object` whose reference the user may read. A script's refusal reaches its user, so these are the user's
// even where the caller is the system.
Condition visible_referrers(const Context& context, const model::ObjectSchema& object,
                            const model::FieldSchema& reference);

}  // namespace lockstep::plan
