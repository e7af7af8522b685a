#include "engine/accounts/throttle.h"

#include <algorithm>

#include "engine/accounts/account_errors.h"
#include "engine/accounts/throttle_table.h"

namespace lockstep::engine {
namespace {

// A digest, because people type passwords where the address belongs.
std::string account_subject(std::string_view email) { return "account " + auth::token_digest(email); }

}  // namespace

Throttle::Throttle(replica::Fence& fence, const Client& client, std::string_view email) : fence_(fence) {
  const replica::PasswordLimits& limits = fence.config().passwords;
  if (!email.empty())
    counts_.push_back({.subject = account_subject(email), .limit = limits.account_failures, .is_account = true});
  counts_.push_back({.subject = "address " + client.network, .limit = limits.address_failures});
}

sql::Statement Throttle::select_counts() const {
  return throttle_table::select(counts_.front().subject, counts_.back().subject);
}

void Throttle::require_room(const store::Rows& counts, base::Instant now) const {
  base::Instant free_at = now;
  for (const store::Row row : counts) {
    const throttle_table::FailureCount stored = throttle_table::read(row);
    const Count& count = stored.subject == counts_.front().subject ? counts_.front() : counts_.back();
    if (stored.failures >= count.limit) free_at = std::max(free_at, stored.lapses_at.value_or(now));
  }
  if (free_at > now) throw Throttled(std::chrono::ceil<std::chrono::seconds>(free_at - now));
}

void Throttle::settle(Call& call, bool has_succeeded) const {
  fence_.run(call, [&](View& view) {
    const base::Instant now = view.now();
    sql::Statements locks;
    locks.reserve(counts_.size());
    for (const Count& count : counts_)
      locks.push_back(throttle_table::lock(count.subject, now, view.config().passwords.window));
    store::Transaction& transaction = view.begin();
    const std::vector<store::Rows> locked = transaction.round(locks);
    for (const store::Rows& rows : locked) require_room(rows, now);

    // Most successes have nothing to clear, and are rolled back.
    if (has_succeeded && (!counts_.front().is_account || throttle_table::read(locked.front()[0]).failures == 0)) return;
    sql::Statements changes;
    for (const Count& count : counts_) {
      if (!has_succeeded) {
        changes.push_back(throttle_table::add_failure(count.subject));
      } else if (count.is_account) {
        changes.push_back(throttle_table::remove(count.subject));
      } else {
        // Signing in to an account of one's own buys no more guesses at others.
        changes.push_back(throttle_table::remove_if_zero(count.subject));
      }
    }
    transaction.commit(changes);
  });
}

sql::Statement Throttle::forgive(std::string_view email) { return throttle_table::remove(account_subject(email)); }

}  // namespace lockstep::engine
