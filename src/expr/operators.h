#pragma once

#include "expr/value.h"

// The operators that need all of their operands. No operand may be a fault.
namespace lockstep::expr {

// `-` or `!`.
Value apply_unary(Kind op, const Value& operand);

// Arithmetic, a comparison, `in`, or an index.
Value apply_binary(Kind op, const Value& a, const Value& b, Budget& budget);

}  // namespace lockstep::expr
