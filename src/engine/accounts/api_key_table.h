#pragma once

#include <optional>
#include <string>

#include "base/time.h"
#include "sql/statement.h"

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

}  // namespace lockstep::engine::api_key_table
