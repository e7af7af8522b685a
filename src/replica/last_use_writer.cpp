#include "replica/last_use_writer.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "auth/credential.h"
#include "base/log.h"
#include "store/transaction.h"

namespace lockstep::replica {
namespace {

using base::Instant;
using sql::Dialect;

constexpr std::chrono::days kExtendAfter{1};
constexpr std::chrono::minutes kKeyInterval{1};

// A cached session does not learn whether this replica or another extended it, so it is tried again this often.
constexpr std::chrono::hours kSessionInterval{1};

constexpr std::ptrdiff_t kBatch = 100;

// It passes over a row that someone is changing, so it can be part of no deadlock.
std::string unlocked_row(Dialect dialect, std::string_view table) {
  return dialect == Dialect::postgres
             ? fmt::format("id = (SELECT id FROM {} WHERE id = $1 FOR NO KEY UPDATE SKIP LOCKED)", table)
             : "id = $1";
}

// Only a session that still has its full term, to the minute. One that was cut short stays so.
sql::Statement extend_session(Dialect dialect, const std::string& id, Instant now) {
  const std::chrono::seconds full_term = auth::kSessionLifetime - std::chrono::minutes(1);
  const std::string_view term = dialect == Dialect::postgres
                                    ? "date_part('epoch', expires_at) - date_part('epoch', updated_at)"
                                    : "unixepoch(expires_at) - unixepoch(updated_at)";
  return {fmt::format("UPDATE sys_session SET updated_at = $2, expires_at = $3 WHERE {} AND updated_at <= $4 "
                      "AND expires_at < $3 AND {} >= {}",
                      unlocked_row(dialect, "sys_session"), term, full_term.count()),
          {id, now, now + auth::kSessionLifetime, now - kExtendAfter}};
}

sql::Statement stamp_key(Dialect dialect, const std::string& id, Instant now) {
  return {fmt::format("UPDATE sys_api_key SET last_used_at = $2 WHERE {} AND (last_used_at IS NULL OR "
                      "last_used_at < $2)",
                      unlocked_row(dialect, "sys_api_key")),
          {id, now}};
}

}  // namespace

void LastUseWriter::schedule(auth::Principal& principal, std::optional<Instant> last_stamp) {
  const Instant due = last_stamp.value_or(Instant()) + (principal.is_api_key ? kKeyInterval : kExtendAfter);
  principal.next_stamp = std::make_shared<std::atomic<Instant>>(due);
}

bool LastUseWriter::note(const auth::Principal& principal, Instant now) {
  if (!principal.next_stamp) return false;
  Instant due = principal.next_stamp->load();
  const Instant next = now + (principal.is_api_key ? kKeyInterval : kSessionInterval);
  if (now < due || !principal.next_stamp->compare_exchange_strong(due, next)) return false;

  const auto stamp = principal.is_api_key ? stamp_key : extend_session;
  std::unique_lock lock(mutex_);
  pending_.push_back({stamp(driver_.dialect(), principal.session_id, now), principal.next_stamp, now});
  const bool was_writing = std::exchange(is_writing_, true);
  lock.unlock();
  if (!was_writing) writer_.spawn([this] { write_pending(); });
  return true;
}

// An empty batch ends the writer.
std::vector<LastUseWriter::Use> LastUseWriter::take_batch() {
  const std::lock_guard lock(mutex_);
  const auto end = pending_.begin() + std::min(std::ssize(pending_), kBatch);
  std::vector<Use> batch(std::make_move_iterator(pending_.begin()), std::make_move_iterator(end));
  pending_.erase(pending_.begin(), end);
  is_writing_ = !batch.empty();
  return batch;
}

void LastUseWriter::write_pending() {
  for (std::vector<Use> batch = take_batch(); !batch.empty(); batch = take_batch()) {
    sql::Statements stamps;
    stamps.reserve(batch.size());
    for (Use& use : batch) stamps.push_back(std::move(use.stamp));
    try {
      store::Trace trace;
      store::Transaction(driver_, {}, trace).commit(stamps);
    } catch (const std::exception& error) {
      log::debug("{} uses of credentials were not written down: {}", batch.size(), error.what());
      for (const Use& use : batch) use.next_stamp->store(use.time);  // The next use tries again.
    }
  }
}

}  // namespace lockstep::replica
