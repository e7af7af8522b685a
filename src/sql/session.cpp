#include "sql/session.h"

#include <fmt/core.h>

namespace lockstep::sql {

Statement allow_idling(std::chrono::seconds time, Dialect dialect) {
  if (dialect == Dialect::sqlite) return no_op();
  return {"SELECT set_config('idle_in_transaction_session_timeout', $1, true)", {fmt::format("{}s", time.count())}};
}

Statement no_op() { return {"SELECT 1"}; }

Statement take_turns(std::string_view purpose, std::string_view name, Dialect dialect) {
  if (dialect == Dialect::sqlite) return no_op();
  return {"SELECT pg_advisory_xact_lock(hashtext($1), hashtext($2))", {purpose, name}};
}

Statement prefer_indexes(Dialect dialect) {
  if (dialect == Dialect::sqlite) return no_op();
  return {"SELECT set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)"};
}

}  // namespace lockstep::sql
