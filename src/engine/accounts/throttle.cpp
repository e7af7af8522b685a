#include "engine/accounts/throttle.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/accounts/account_errors.h"

namespace lockstep::engine {
namespace {

// A digest, because people type passwords where the address belongs.
std::string account_subject(std::string_view email) { return "account " + auth::token_digest(email); }

// Locks the subject's row, and starts its window afresh if that has lapsed.
sql::Statement lock_count(const std::string& subject, base::Instant now, std::chrono::milliseconds window) {
  return {
      "INSERT INTO lockstep_throttle AS t (subject, failures, lapses_at) VALUES ($1, 0, $3) ON CONFLICT (subject) "
      "DO UPDATE SET failures = CASE WHEN t.lapses_at > $2 THEN t.failures ELSE 0 END, "
      "lapses_at = CASE WHEN t.lapses_at > $2 THEN t.lapses_at ELSE excluded.lapses_at END "
      "RETURNING subject, failures, lapses_at",
      {subject, now, now + window}};
}

// Each failure may remove more rows than it adds, so the table never outgrows the busiest window.
sql::Statement prune(sql::Dialect dialect, base::Instant now) {
  return {fmt::format("DELETE FROM lockstep_throttle WHERE subject IN (SELECT subject FROM lockstep_throttle "
                      "WHERE lapses_at <= $1 ORDER BY lapses_at LIMIT 32{})",
                      dialect == sql::Dialect::postgres ? " FOR UPDATE SKIP LOCKED" : ""),
          {now}};
}

}  // namespace

Throttle::Throttle(replica::Fence& fence, const Client& client, std::string_view email) : fence_(fence) {
  const replica::PasswordLimits& limits = fence.config().passwords;
  if (!email.empty()) counts_.push_back({account_subject(email), limits.account_failures, true});
  counts_.push_back({"address " + client.network, limits.address_failures, false});
}

sql::Statement Throttle::select_counts() const {
  return {"SELECT subject, failures, lapses_at FROM lockstep_throttle WHERE subject IN ($1, $2)",
          {counts_.front().subject, counts_.back().subject}};
}

void Throttle::require_room(const store::Rows& counts, base::Instant now) const {
  base::Instant free_at = now;
  for (const store::Row row : counts) {
    const Count& count = row[0] == counts_.front().subject ? counts_.front() : counts_.back();
    if (row.integer(1) >= count.limit) free_at = std::max(free_at, base::parse_instant(row.text(2)).value_or(now));
  }
  if (free_at > now) throw Throttled(std::chrono::ceil<std::chrono::seconds>(free_at - now));
}

void Throttle::settle(Call& call, bool has_succeeded) const {
  fence_.run(call, [&](View& view) {
    const base::Instant now = view.now();
    sql::Statements locks;
    locks.reserve(counts_.size());
    for (const Count& count : counts_) locks.push_back(lock_count(count.subject, now, view.config().passwords.window));
    store::Transaction& transaction = view.begin();
    const std::vector<store::Rows> locked = transaction.round(locks);
    for (const store::Rows& rows : locked) require_room(rows, now);

    // Most successes have nothing to clear, and are rolled back.
    if (has_succeeded && (!counts_.front().is_account || locked.front()[0].integer(1) == 0)) return;
    sql::Statements changes;
    for (const Count& count : counts_) {
      if (has_succeeded) {
        // Signing in to an account of one's own buys no more guesses at others.
        changes.push_back({"DELETE FROM lockstep_throttle WHERE subject = $1 AND ($2 OR failures = 0)",
                           {count.subject, count.is_account}});
      } else {
        changes.push_back({"UPDATE lockstep_throttle SET failures = failures + 1 WHERE subject = $1", {count.subject}});
      }
    }
    changes.push_back(prune(view.dialect(), now));
    transaction.commit(changes);
  });
}

sql::Statement Throttle::forgive(std::string_view email) {
  return {"DELETE FROM lockstep_throttle WHERE subject = $1", {account_subject(email)}};
}

}  // namespace lockstep::engine
