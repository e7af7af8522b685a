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

namespace errors {

inline constexpr ErrorCode kBatchNotAtomic{400, "BATCH_NOT_ATOMIC"};
inline constexpr ErrorCode kBatchTooLarge{400, "BATCH_TOO_LARGE"};
inline constexpr ErrorCode kBatchUnresolvedRef{400, "BATCH_UNRESOLVED_REF"};
inline constexpr ErrorCode kConflictingMapping{400, "CONFLICTING_MAPPING"};
inline constexpr ErrorCode kFilterTokenUnknown{400, "FILTER_TOKEN_UNKNOWN"};
inline constexpr ErrorCode kInvalidEmail{400, "INVALID_EMAIL"};
inline constexpr ErrorCode kInvalidField{400, "INVALID_FIELD"};
inline constexpr ErrorCode kInvalidFilter{400, "INVALID_FILTER"};
inline constexpr ErrorCode kInvalidJson{400, "INVALID_JSON"};
inline constexpr ErrorCode kInvalidQuery{400, "INVALID_QUERY"};
inline constexpr ErrorCode kInvalidRequest{400, "INVALID_REQUEST"};
inline constexpr ErrorCode kInvalidSort{400, "INVALID_SORT"};
inline constexpr ErrorCode kMappingFormatMismatch{400, "MAPPING_FORMAT_MISMATCH"};
inline constexpr ErrorCode kMappingTargetMismatch{400, "MAPPING_TARGET_MISMATCH"};
inline constexpr ErrorCode kPasswordTooLong{400, "PASSWORD_TOO_LONG"};
inline constexpr ErrorCode kPasswordTooShort{400, "PASSWORD_TOO_SHORT"};
inline constexpr ErrorCode kInvalidPassword{400, "INVALID_PASSWORD"};
inline constexpr ErrorCode kQueryObjectMismatch{400, "QUERY_OBJECT_MISMATCH"};
inline constexpr ErrorCode kReplyTooLarge{400, "REPLY_TOO_LARGE"};
inline constexpr ErrorCode kSettingsActionFailed{400, "SETTINGS_ACTION_FAILED"};
inline constexpr ErrorCode kSettingsValidation{400, "SETTINGS_VALIDATION"};
inline constexpr ErrorCode kStatementTimeout{400, "STATEMENT_TIMEOUT"};
inline constexpr ErrorCode kUnknownKey{400, "UNKNOWN_KEY"};
inline constexpr ErrorCode kUnsupportedQueryParam{400, "UNSUPPORTED_QUERY_PARAM"};
inline constexpr ErrorCode kUserExists{400, "USER_ALREADY_EXISTS_USE_ANOTHER_EMAIL"};
inline constexpr ErrorCode kValidationError{400, "VALIDATION_ERROR"};
inline constexpr ErrorCode kValidationFailed{400, "VALIDATION_FAILED"};

inline constexpr ErrorCode kInvalidEmailOrPassword{401, "INVALID_EMAIL_OR_PASSWORD"};
inline constexpr ErrorCode kUnauthenticated{401, "UNAUTHENTICATED"};

inline constexpr ErrorCode kBannedUser{403, "BANNED_USER"};
inline constexpr ErrorCode kCloneDisabled{403, "CLONE_DISABLED"};
inline constexpr ErrorCode kExportNotPermitted{403, "EXPORT_NOT_PERMITTED"};
inline constexpr ErrorCode kForbidden{403, "FORBIDDEN"};
inline constexpr ErrorCode kInvalidOrigin{403, "INVALID_ORIGIN"};
inline constexpr ErrorCode kItemLocked{403, "ITEM_LOCKED"};
inline constexpr ErrorCode kNotCreatable{403, "NOT_CREATABLE"};
inline constexpr ErrorCode kNotOverridable{403, "NOT_OVERRIDABLE"};
inline constexpr ErrorCode kPasswordExpired{403, "PASSWORD_EXPIRED"};
inline constexpr ErrorCode kPermissionDenied{403, "PERMISSION_DENIED"};
inline constexpr ErrorCode kSelfRegistrationClosed{403, "SELF_REGISTRATION_CLOSED"};
inline constexpr ErrorCode kSettingsForbidden{403, "SETTINGS_FORBIDDEN"};

inline constexpr ErrorCode kCommitNotFound{404, "COMMIT_NOT_FOUND"};
inline constexpr ErrorCode kEndpointNotFound{404, "ENDPOINT_NOT_FOUND"};
inline constexpr ErrorCode kMappingNotFound{404, "MAPPING_NOT_FOUND"};
inline constexpr ErrorCode kNoDraft{404, "NO_DRAFT"};
inline constexpr ErrorCode kNotFound{404, "NOT_FOUND"};
inline constexpr ErrorCode kObjectApiDisabled{404, "OBJECT_API_DISABLED"};
inline constexpr ErrorCode kObjectNotFound{404, "OBJECT_NOT_FOUND"};
inline constexpr ErrorCode kObjectPackageDisabled{404, "OBJECT_PACKAGE_DISABLED"};
inline constexpr ErrorCode kRecordNotFound{404, "RECORD_NOT_FOUND"};
inline constexpr ErrorCode kResourceNotFound{404, "RESOURCE_NOT_FOUND"};
inline constexpr ErrorCode kUnknownNamespace{404, "UNKNOWN_NAMESPACE"};
inline constexpr ErrorCode kVersionNotFound{404, "VERSION_NOT_FOUND"};

inline constexpr ErrorCode kMethodNotAllowed{405, "METHOD_NOT_ALLOWED"};
inline constexpr ErrorCode kObjectMethodNotAllowed{405, "OBJECT_API_METHOD_NOT_ALLOWED"};
inline constexpr ErrorCode kRequestTimeout{408, "REQUEST_TIMEOUT"};
inline constexpr ErrorCode kActionDisabled{409, "ACTION_DISABLED"};
inline constexpr ErrorCode kAlreadyReverted{409, "ALREADY_REVERTED"};
inline constexpr ErrorCode kAmbiguousMatch{409, "AMBIGUOUS_MATCH"};

inline constexpr ErrorCode kConcurrentUpdate{409, "CONCURRENT_UPDATE"};
inline constexpr ErrorCode kDeleteRestricted{409, "DELETE_RESTRICTED"};
inline constexpr ErrorCode kDestructiveChange{409, "DESTRUCTIVE_CHANGE"};
inline constexpr ErrorCode kMetadataConflict{409, "METADATA_CONFLICT"};
inline constexpr ErrorCode kObjectBroken{409, "OBJECT_BROKEN"};
inline constexpr ErrorCode kResourceConflict{409, "RESOURCE_CONFLICT"};
inline constexpr ErrorCode kSettingsLocked{409, "SETTINGS_LOCKED"};
inline constexpr ErrorCode kUniqueViolation{409, "UNIQUE_VIOLATION"};
inline constexpr ErrorCode kVersionNotRestorable{409, "VERSION_NOT_RESTORABLE"};

inline constexpr ErrorCode kWatchCursorGone{410, "WATCH_CURSOR_GONE"};
inline constexpr ErrorCode kPayloadTooLarge{413, "PAYLOAD_TOO_LARGE"};
inline constexpr ErrorCode kInvalidMetadata{422, "INVALID_METADATA"};
inline constexpr ErrorCode kNotUndoable{422, "NOT_UNDOABLE"};
inline constexpr ErrorCode kWritablePackageRequired{422, "WRITABLE_PACKAGE_REQUIRED"};
inline constexpr ErrorCode kHeadersTooLarge{431, "HEADERS_TOO_LARGE"};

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
