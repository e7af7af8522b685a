#pragma once

#include "model/fields/value_check.h"
#include "plan/write.h"

// What an object's CEL and validation rules say of a write whose values have been converted. Secrets are still in
// clear.
namespace lockstep::plan {

// Takes out of an update each field that the caller sent and whose `readonlyWhen` holds, with its problems.
void drop_frozen_fields(const EvalContext& eval_context, const PendingWrite& pending, Write& write,
                        model::Problems& problems);

// Throws Error (VALIDATION_FAILED) for the conditional fields or else for all the rules that the write breaks.
void check_rules(const EvalContext& eval_context, const PendingWrite& pending, const Write& write);

// Whether a rule or a `requiredWhen` reads the field, directly or through a formula.
bool has_rules_on(const model::ObjectSchema& object, const model::FieldSchema& field);

// For a change that a write to another record has caused: a new summary, or a cleared reference. Throws as
// check_rules() does, but asks only what reads a changed field.
void check_side_effect(const EvalContext& eval_context, const model::ObjectSchema& object, const Record& before,
                       const Record& after);

}  // namespace lockstep::plan
