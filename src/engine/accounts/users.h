#pragma once

#include <optional>
#include <string>

#include "engine/accounts/account_types.h"
#include "engine/accounts/passwords.h"
#include "replica/gate.h"

namespace lockstep::engine {

struct NewUser {
  std::string email;
  std::string name;
  std::string password;
  bool must_change_password = false;
};

// Making users, the first admin among them, and giving them passwords. Each call suspends, and throws Error for a
// refusal.
class Users {
 public:
  Users(replica::Fence& fence, Passwords& passwords) : fence_(fence), passwords_(passwords) {}

  // These two are for a platform admin's session, and give the reply's data. The second ends the user's sessions.
  json::Object create(Call& call, const NewUser& user);
  json::Object set_password(Call& call, const std::string& user_id, const std::string& password, bool must_change,
                            OldKeys keys);

  // For an address that is invited. It makes a guest: see guests.h.
  SignedIn sign_up(Call& call, const NewUser& user, const Client& client);

  bool has_admin(Call& call);

  // False if there is an admin already. Of several replicas that try at once, exactly one gets true.
  bool create_first_admin(Call& call, const NewUser& user);

  // A token for claim(), or nothing if there is an admin.
  std::optional<std::string> issue_setup_token(Call& call);

  // Makes the first admin, for whoever holds a set-up token.
  void claim(Call& call, std::string_view token, const NewUser& user);

 private:
  bool add_first_admin(Call& call, const NewUser& user, const std::optional<std::string>& token_digest);

  replica::Fence& fence_;
  Passwords& passwords_;
};

}  // namespace lockstep::engine
