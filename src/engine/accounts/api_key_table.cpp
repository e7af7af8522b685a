#include "engine/accounts/api_key_table.h"

namespace lockstep::engine::api_key_table {

sql::Statement insert(const NewKey& key) {
  return {
      "INSERT INTO sys_api_key (id, user_id, key, name, prefix, expires_at, active_organization_id) "
      "VALUES ($1, $2, $3, $4, $5, $6, $7)",
      {key.id, key.user_id, key.digest, key.name, key.prefix, key.expires_at, key.organization}};
}

sql::Statement revoke_all(const std::string& user_id, base::Instant now) {
  return {"UPDATE sys_api_key SET revoked = true, updated_at = $2 WHERE user_id = $1 AND revoked = false",
          {user_id, now}};
}

}  // namespace lockstep::engine::api_key_table
