#include "sql/session.h"

#include <fmt/core.h>

namespace lockstep::sql {

Statement allow_idling(std::chrono::seconds time, Dialect dialect) {
  if (dialect == Dialect::sqlite) return no_op();
  return {"SELECT set_config('idle_in_transaction_session_timeout', $1, true)", {fmt::format("{}s", time.count())}};
}

Statement no_op() { return {"SELECT 1"}; }

}  // namespace lockstep::sql
