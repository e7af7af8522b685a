#pragma once

#include <string>

#include "engine/accounts/account_types.h"
#include "engine/accounts/passwords.h"
#include "engine/accounts/user_table.h"
#include "replica/gate.h"

namespace lockstep::engine {

// Signing in and out, and changing one's password. Each call suspends, and throws Error for a refusal.
class Sessions {
 public:
  Sessions(replica::Fence& fence, Passwords& passwords) : fence_(fence), passwords_(passwords) {}

  SignedIn sign_in(Call& call, std::string_view email, const std::string& password, const Client& client);
  void sign_out(Call& call);

  // With `ends_sessions`, every session of the user ends and a new one is opened.
  SignedIn change_password(Call& call, const std::string& current, const std::string& next, bool ends_sessions,
                           OldKeys keys, const Client& client);

 private:
  // Gives the account that has this password, of those that the first of `candidates` with any rows finds. Throws
  // `wrong`, or Throttled for the address.
  user_table::Account authenticate(Call& call, const std::string& email, sql::Statements candidates,
                                   const std::string& password, const Client& client, const Error& wrong);

  replica::Fence& fence_;
  Passwords& passwords_;
};

}  // namespace lockstep::engine
