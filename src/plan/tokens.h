#pragma once

#include <optional>
#include <string>

#include "plan/context.h"

// Filter tokens: operands such as `{today}` that stand for a day, an instant or the caller.
namespace lockstep::plan {

// The name in `{name}` or `${name}`. Nothing for any other text.
std::optional<std::string_view> token_in(std::string_view operand);

// Throws Error (FILTER_TOKEN_UNKNOWN).
std::string value_of_token(const Context& context, std::string_view name);

}  // namespace lockstep::plan
