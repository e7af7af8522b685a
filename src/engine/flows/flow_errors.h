#pragma once

#include "base/error.h"

// The refusals of flows.
namespace lockstep::errors {

inline constexpr ErrorCode kFlowFailed{400, "FLOW_FAILED"};
inline constexpr ErrorCode kInvalidSignature{401, "INVALID_SIGNATURE"};
inline constexpr ErrorCode kFlowDisabled{409, "FLOW_DISABLED"};

}  // namespace lockstep::errors
