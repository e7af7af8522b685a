#include "store/schema.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.h"
#include "base/log.h"
#include "store/installation_table.h"
#include "store/migrations.h"
#include "store/transaction.h"
#include "store/triggers.h"

namespace lockstep::store {
namespace {

struct State {
  std::int64_t format = 0;  // Zero for an empty database.
  bool has_triggers = false;
  sql::Statements reconciliation;  // For when the triggers are back.

  bool is_ready() const { return format == kFormat && has_triggers; }
};

State inspect(Transaction& transaction) {
  const sql::Dialect dialect = transaction.dialect();
  const sql::Statement is_installed =
      sql::once(dialect == sql::Dialect::postgres
                    ? "SELECT 1 FROM pg_class WHERE relname = 'lockstep_installation' AND pg_table_is_visible(oid)"
                    : "SELECT 1 FROM sqlite_schema WHERE name = 'lockstep_installation'");
  if (transaction.round({is_installed})[0].empty()) return {};
  const std::vector<Rows> rows = transaction.round({installation_table::select_format(), describe_triggers(dialect)});
  State state{rows[0].scalar_integer(), are_triggers_intact(rows[1], dialect), reconcile_projections(rows[1], dialect)};
  require_known_format(state.format);
  return state;
}

void upgrade(Transaction& transaction, const State& state) {
  const sql::Dialect dialect = transaction.dialect();
  std::vector<Migration> pending;
  for (int format = std::max(static_cast<int>(state.format) + 1, kBaseFormat); format <= kFormat; ++format)
    pending.push_back(migration_to(format, dialect));

  sql::Statements steps;
  for (const Migration& migration : pending) append(steps, migration.schema);
  append(steps, install_triggers(dialect));
  append(steps, state.reconciliation);
  for (const Migration& migration : pending) append(steps, migration.data);
  append(steps, {installation_table::set_format(kFormat), log_everything(dialect)});
  transaction.commit(steps);

  if (state.format == kFormat) {
    log::warn(
        "a trigger of the change log was missing, switched off or made for another schema; it is back, "
        "and every replica reloads");
  }
}

bool prepare_under(Driver& driver, const Intent& intent) {
  Trace trace;
  Transaction transaction(driver, intent, trace);
  const State state = inspect(transaction);
  if (state.is_ready()) return true;
  if (intent.lock == Lock::exclusive) upgrade(transaction, state);
  return intent.lock == Lock::exclusive;
}

}  // namespace

void prepare_schema(Driver& driver) {
  const net::Deadline deadline = net::after(std::chrono::seconds(60));
  for (;;) {
    try {
      // Most boots find nothing to do, and should not stall the writes of running replicas to learn that.
      if (!prepare_under(driver, {})) prepare_under(driver, {Lock::exclusive, std::chrono::milliseconds(500)});
      return;
    } catch (const SqlError& error) {
      if (!error.is(Failure::Kind::busy) || net::Clock::now() > deadline) throw;
    }
  }
}

void require_known_format(std::int64_t format) {
  refuse_newer_format(format);
  if (format >= kBaseFormat) return;
  throw Unavailable(fmt::format(
      "The database has format {}, which is from before the first release of Lockstep. Only formats from {} on can be "
      "opened. Start with a new database.",
      format, kBaseFormat));
}

void refuse_newer_format(std::int64_t format) {
  if (format <= kFormat) return;
  throw Unavailable(fmt::format(
      "The database has format {}, and this version of Lockstep knows formats up to {}. Run a newer version.", format,
      kFormat));
}

}  // namespace lockstep::store
