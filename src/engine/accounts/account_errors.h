#pragma once

#include <chrono>
#include <string>

#include "base/error.h"

namespace lockstep::errors {

inline constexpr ErrorCode kAlreadyMember{400, "USER_IS_ALREADY_A_MEMBER_OF_THIS_ORGANIZATION"};
inline constexpr ErrorCode kInvalidEmail{400, "INVALID_EMAIL"};
inline constexpr ErrorCode kInvalidPassword{400, "INVALID_PASSWORD"};
inline constexpr ErrorCode kInvitationNotFound{400, "INVITATION_NOT_FOUND"};
inline constexpr ErrorCode kLastOwner{400, "YOU_CANNOT_LEAVE_THE_ORGANIZATION_WITHOUT_AN_OWNER"};
inline constexpr ErrorCode kMemberNotFound{400, "MEMBER_NOT_FOUND"};
inline constexpr ErrorCode kPasswordTooLong{400, "PASSWORD_TOO_LONG"};
inline constexpr ErrorCode kPasswordTooShort{400, "PASSWORD_TOO_SHORT"};
inline constexpr ErrorCode kRoleNotFound{400, "ROLE_NOT_FOUND"};
inline constexpr ErrorCode kUserExists{400, "USER_ALREADY_EXISTS_USE_ANOTHER_EMAIL"};
inline constexpr ErrorCode kInvalidEmailOrPassword{401, "INVALID_EMAIL_OR_PASSWORD"};
inline constexpr ErrorCode kUnauthorized{401, "UNAUTHORIZED"};  // How /auth words kUnauthenticated.
inline constexpr ErrorCode kBannedUser{403, "BANNED_USER"};
inline constexpr ErrorCode kSelfRegistrationClosed{403, "SELF_REGISTRATION_CLOSED"};
inline constexpr ErrorCode kRateLimited{429, "RATE_LIMIT_EXCEEDED"};

}  // namespace lockstep::errors

namespace lockstep::engine {

class Throttled : public Error {
 public:
  explicit Throttled(std::chrono::seconds wait)
      : Error(errors::kRateLimited, "Too many attempts failed. Try again in " + std::to_string(wait.count()) + " s."),
        wait_(wait) {}

  std::chrono::seconds wait() const { return wait_; }

 private:
  std::chrono::seconds wait_;
};

}  // namespace lockstep::engine
