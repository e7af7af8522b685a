#pragma once

#include "base/error.h"

// The refusals of an import's mapping.
namespace lockstep::errors {

inline constexpr ErrorCode kConflictingMapping{400, "CONFLICTING_MAPPING"};
inline constexpr ErrorCode kMappingFormatMismatch{400, "MAPPING_FORMAT_MISMATCH"};
inline constexpr ErrorCode kMappingTargetMismatch{400, "MAPPING_TARGET_MISMATCH"};

}  // namespace lockstep::errors
