#include "engine/accounts/share_table.h"

#include "base/crypto.h"

namespace lockstep::engine::share_table {

sql::Statement put(const NewShare& share) {
  return {
      "INSERT INTO sys_record_share (id, object_name, record_id, recipient_id, access_level, granted_by, reason) "
      "VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (object_name, record_id, recipient_id) "
      "DO UPDATE SET access_level = $5, granted_by = $6, reason = $7, updated_at = excluded.updated_at",
      {base::new_id(), share.object, share.record_id, share.recipient_id, share.access_level, share.granted_by,
       sql::or_null(share.reason)}};
}

sql::Statement remove(std::string_view id, std::string_view object, std::string_view record_id) {
  return {"DELETE FROM sys_record_share WHERE id = $1 AND object_name = $2 AND record_id = $3 RETURNING 1",
          {id, object, record_id}};
}

sql::Statement remove_all(std::string_view recipient_id) {
  return {"DELETE FROM sys_record_share WHERE recipient_id = $1", {recipient_id}};
}

}  // namespace lockstep::engine::share_table
