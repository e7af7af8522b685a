#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace lockstep {

// What clients rely on in a refusal: its status and its name.
struct ErrorCode {
  int status;
  std::string_view name;

  bool operator==(const ErrorCode&) const = default;
};

// A refusal whose message is fit to show to the caller. Any other exception is a fault of the server.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

// The codes that several features use. Any other stands beside its feature, as in api/api_errors.h.
namespace errors {

inline constexpr ErrorCode kInvalidField{400, "INVALID_FIELD"};
inline constexpr ErrorCode kInvalidJson{400, "INVALID_JSON"};
inline constexpr ErrorCode kInvalidRequest{400, "INVALID_REQUEST"};
inline constexpr ErrorCode kReplyTooLarge{400, "REPLY_TOO_LARGE"};
inline constexpr ErrorCode kStatementTimeout{400, "STATEMENT_TIMEOUT"};
inline constexpr ErrorCode kValidationError{400, "VALIDATION_ERROR"};
inline constexpr ErrorCode kValidationFailed{400, "VALIDATION_FAILED"};

inline constexpr ErrorCode kUnauthenticated{401, "UNAUTHENTICATED"};

inline constexpr ErrorCode kForbidden{403, "FORBIDDEN"};
inline constexpr ErrorCode kNotOverridable{403, "NOT_OVERRIDABLE"};
inline constexpr ErrorCode kPasswordExpired{403, "PASSWORD_EXPIRED"};
inline constexpr ErrorCode kPermissionDenied{403, "PERMISSION_DENIED"};

inline constexpr ErrorCode kNotFound{404, "NOT_FOUND"};
inline constexpr ErrorCode kResourceNotFound{404, "RESOURCE_NOT_FOUND"};

inline constexpr ErrorCode kMetadataConflict{409, "METADATA_CONFLICT"};
inline constexpr ErrorCode kResourceConflict{409, "RESOURCE_CONFLICT"};

inline constexpr ErrorCode kWatchCursorGone{410, "WATCH_CURSOR_GONE"};
inline constexpr ErrorCode kPayloadTooLarge{413, "PAYLOAD_TOO_LARGE"};
inline constexpr ErrorCode kInvalidMetadata{422, "INVALID_METADATA"};

inline constexpr ErrorCode kInternal{500, "INTERNAL_ERROR"};
inline constexpr const char* kInternalMessage = "The server failed. Its log says why.";
inline constexpr ErrorCode kNotImplemented{501, "NOT_IMPLEMENTED"};
inline constexpr ErrorCode kUnavailable{503, "SERVICE_UNAVAILABLE"};

}  // namespace errors

// Nothing can be proved: the database is out of reach, a standby, or too busy.
class Unavailable : public Error {
 public:
  explicit Unavailable(const std::string& message) : Error(errors::kUnavailable, message) {}
};

// The request is valid in the protocol, and this version does not serve it.
class NotBuilt : public Error {
 public:
  explicit NotBuilt(const std::string& what)
      : Error(errors::kNotImplemented, "Not built in this version of Lockstep: " + what + ".") {}
};

}  // namespace lockstep
