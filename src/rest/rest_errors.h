#pragma once

#include "base/error.h"

// The refusals of a request that reaches no use case.
namespace lockstep::errors {

inline constexpr ErrorCode kInvalidOrigin{403, "INVALID_ORIGIN"};
inline constexpr ErrorCode kEndpointNotFound{404, "ENDPOINT_NOT_FOUND"};
inline constexpr ErrorCode kMethodNotAllowed{405, "METHOD_NOT_ALLOWED"};

}  // namespace lockstep::errors
