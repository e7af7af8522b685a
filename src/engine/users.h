#pragma once

#include <optional>
#include <string>

#include "engine/gate.h"
#include "engine/passwords.h"

namespace lockstep::engine {

struct NewUser {
  std::string email;
  std::string name;
  std::string password;
  bool must_change_password = false;
};

// An address in lower case, as it is stored. Nothing if it is not one.
std::optional<std::string> normal_email(std::string_view text);

// Making users, the first admin among them. Each call suspends, and throws Error for a refusal.
class Users {
 public:
  Users(replica::Fence& fence, Passwords& passwords) : fence_(fence), passwords_(passwords) {}

  // For platform admins. Gives the reply's data.
  json::Object create(Call& call, const NewUser& user);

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
