#pragma once

#include "expr/value.h"

// The operators that need all of their operands. No operand may be a fault.
namespace lockstep::expr {

// `-` or `!`.
CelValue apply_unary(Kind op, const CelValue& operand, Budget& budget);

// Arithmetic, a comparison, `in`, or an index.
CelValue apply_binary(Kind op, const CelValue& a, const CelValue& b, Budget& budget);

}  // namespace lockstep::expr
