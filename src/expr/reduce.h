#pragma once

#include <optional>

#include "expr/tree.h"
#include "json/value.h"

namespace lockstep::expr {

// The rows that a policy admits for one caller, as the object form of a filter.
//
// Gives nothing if any part of the policy is not a filter, or reads a member of `current_user` that is null or absent.
// The policy then admits no row.
//
// - Columns are not checked. Each one that the policy names is in the filter, even where a constant decides the result,
//   so an unknown column can fail the policy for every caller alike.
// - `f in current_user.org_user_ids` gives {"f":{"$member":true}}, without reading that list.
// - `x in f` gives {"f":{"$has":x}}, which needs `f` to be multi-valued.
// - Operands are literal: text such as `{today}` must not be read as a token.
std::optional<json::Value> reduce(const Tree& policy, const json::Object& current_user);

}  // namespace lockstep::expr
