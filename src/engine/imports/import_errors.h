#pragma once

#include "base/error.h"

// The refusals of imports and their jobs.
namespace lockstep::errors {

inline constexpr ErrorCode kMappingNotFound{404, "MAPPING_NOT_FOUND"};
inline constexpr ErrorCode kAlreadyReverted{409, "ALREADY_REVERTED"};
inline constexpr ErrorCode kAmbiguousMatch{409, "AMBIGUOUS_MATCH"};
inline constexpr ErrorCode kNotUndoable{422, "NOT_UNDOABLE"};

}  // namespace lockstep::errors
