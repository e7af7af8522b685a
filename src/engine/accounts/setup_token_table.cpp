#include "engine/accounts/setup_token_table.h"

namespace lockstep::engine::setup_token_table {

sql::Statement find(const std::string& digest) {
  return {"SELECT 1 FROM lockstep_setup_token WHERE digest = $1", {digest}};
}

sql::Statement insert(const std::string& digest) {
  return {"INSERT INTO lockstep_setup_token (digest) VALUES ($1)", {digest}};
}

sql::Statement remove_all() { return {"DELETE FROM lockstep_setup_token"}; }

}  // namespace lockstep::engine::setup_token_table
