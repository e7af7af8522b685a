#pragma once

#include "base/error.h"

// The refusals of a query, a filter or a bulk write.
namespace lockstep::errors {

inline constexpr ErrorCode kBatchNotAtomic{400, "BATCH_NOT_ATOMIC"};
inline constexpr ErrorCode kBatchTooLarge{400, "BATCH_TOO_LARGE"};
inline constexpr ErrorCode kBatchUnresolvedRef{400, "BATCH_UNRESOLVED_REF"};
inline constexpr ErrorCode kInvalidFilter{400, "INVALID_FILTER"};
inline constexpr ErrorCode kInvalidQuery{400, "INVALID_QUERY"};
inline constexpr ErrorCode kInvalidSort{400, "INVALID_SORT"};
inline constexpr ErrorCode kQueryObjectMismatch{400, "QUERY_OBJECT_MISMATCH"};
inline constexpr ErrorCode kUnsupportedQueryParam{400, "UNSUPPORTED_QUERY_PARAM"};

}  // namespace lockstep::errors
