#pragma once

#include "base/error.h"

// The refusals of a request that could not be read.
namespace lockstep::errors {

inline constexpr ErrorCode kRequestTimeout{408, "REQUEST_TIMEOUT"};
inline constexpr ErrorCode kHeadersTooLarge{431, "HEADERS_TOO_LARGE"};

}  // namespace lockstep::errors
