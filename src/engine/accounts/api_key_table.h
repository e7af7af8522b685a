#pragma once

#include <optional>
#include <string>

#include "base/time.h"
#include "json/value.h"
#include "sql/statement.h"
#include "store/rows.h"

// The statements of sys_api_key. replica/ loads keys and notes their use by itself.
namespace lockstep::engine::api_key_table {

struct NewKey {
  std::string id;
  std::string user_id;
  std::string digest;
  std::string name;
  std::string prefix;  // The start of the key, by which its holder can tell it.
  std::optional<base::Instant> expires_at;
  std::string organization;
};

sql::Statement insert(const NewKey& key);
sql::Statement revoke_all(const std::string& user_id, base::Instant now);

// The user's keys that are neither revoked nor expired, the oldest first, and one of them as clients see it.
sql::Statement select_working(const std::string& user_id, base::Instant now);
json::Object read(const store::Row& row);

}  // namespace lockstep::engine::api_key_table
