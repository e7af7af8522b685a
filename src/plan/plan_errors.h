#pragma once

#include "base/error.h"

// The refusals that a plan finds in the catalog.
namespace lockstep::errors {

inline constexpr ErrorCode kFilterTokenUnknown{400, "FILTER_TOKEN_UNKNOWN"};
inline constexpr ErrorCode kCloneDisabled{403, "CLONE_DISABLED"};
inline constexpr ErrorCode kExportNotPermitted{403, "EXPORT_NOT_PERMITTED"};
inline constexpr ErrorCode kObjectApiDisabled{404, "OBJECT_API_DISABLED"};
inline constexpr ErrorCode kObjectNotFound{404, "OBJECT_NOT_FOUND"};
inline constexpr ErrorCode kObjectPackageDisabled{404, "OBJECT_PACKAGE_DISABLED"};
inline constexpr ErrorCode kObjectMethodNotAllowed{405, "OBJECT_API_METHOD_NOT_ALLOWED"};
inline constexpr ErrorCode kObjectBroken{409, "OBJECT_BROKEN"};

}  // namespace lockstep::errors
