#include "engine/accounts/end_access.h"

#include "engine/accounts/api_key_table.h"
#include "engine/accounts/invitation_table.h"
#include "engine/accounts/session_table.h"
#include "engine/accounts/user_table.h"

namespace lockstep::engine {

sql::Statements end_access(const std::string& user_id, base::Instant now) {
  return {user_table::touch(user_id, now), session_table::remove_all(user_id), api_key_table::revoke_all(user_id, now),
          invitation_table::remove_from_and_to(user_id)};
}

}  // namespace lockstep::engine
