#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "engine/gate.h"
#include "engine/passwords.h"

namespace lockstep::engine {

inline constexpr std::chrono::days kSessionLifetime{7};

// Where a session was opened from.
struct Client {
  std::string address;
  std::string user_agent;
};

struct SignedIn {
  std::optional<std::string> token;
  json::Object user;
};

// Signing in and out, and what a session may ask about itself. Each call suspends, and throws Error for a refusal.
class Sessions {
 public:
  Sessions(replica::Fence& fence, Passwords& passwords) : fence_(fence), passwords_(passwords) {}

  SignedIn sign_in(Call& call, std::string_view email, const std::string& password, const Client& client);
  void sign_out(Call& call);

  // With `ends_sessions`, every session of the user ends and a new one is opened.
  SignedIn change_password(Call& call, const std::string& current, const std::string& next, bool ends_sessions,
                           const Client& client);

  // Null without a session.
  json::Value describe(Call& call);

  json::Object permissions(Call& call);
  json::Array organizations(Call& call);

  // Gives the organization, or null for leaving it.
  json::Value set_active_organization(Call& call, const std::optional<std::string>& id);

 private:
  replica::Fence& fence_;
  Passwords& passwords_;
};

}  // namespace lockstep::engine
