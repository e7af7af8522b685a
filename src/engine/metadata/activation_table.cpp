#include "engine/metadata/activation_table.h"

#include "base/crypto.h"

namespace lockstep::engine::activation_table {

sql::Statement put(std::string_view type, std::string_view name, std::string_view package_id, bool is_active) {
  return {
      "INSERT INTO sys_metadata_activation (id, metadata_type, name, package_id, active) VALUES ($1, $2, $3, $4, $5) "
      "ON CONFLICT (metadata_type, name) DO UPDATE SET active = excluded.active, updated_at = excluded.updated_at",
      {base::new_id(), type, name, sql::or_null(package_id), is_active}};
}

}  // namespace lockstep::engine::activation_table
